// What an operator decides about who gets in, and how much each may ask for.
#pragma once

#include <absl/status/status.h>

#include <string>
#include <string_view>
#include <vector>

#include "proto/wire.h"
#include "server/access/limits.h"
#include "server/access/tokens.h"
#include "server/flag.h"

namespace nadir {

struct AccessOptions {
  std::string tokens_file;
  std::string tls_cert;  // Paths of PEM files: both, or neither.
  std::string tls_key;
  bool allow_anonymous = false;
  Limits limits;
};

std::vector<Flag> AccessFlags(AccessOptions& options);

// Refuses an address beyond loopback on a server without tokens, unless the operator allows it.
// `flag` is the one that gave the address.
absl::Status CheckExposure(std::string_view flag, const Address& address,
                           const AccessOptions& options, const Tokens& tokens);

}  // namespace nadir
