// Where a client connects and how, settled before anything is sent.
#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "client/library/client.h"
#include "proto/wire.h"

namespace nadir {

struct Route {
  Address address;
  bool tls = false;
};

// Reads HOST:PORT or tls://HOST:PORT. Refuses to send a token in clear text beyond loopback, unless
// the options allow it.
absl::StatusOr<Route> PlanRoute(std::string_view address, const ClientOptions& options);

}  // namespace nadir
