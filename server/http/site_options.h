// Where health, metrics and the status page are served.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/wire.h"
#include "server/flag.h"

namespace nadir {

struct SiteOptions {
  std::optional<Address> address;
  // The names by which browsers may reach the site, besides localhost and numeric addresses.
  std::vector<std::string> hosts;
};

std::vector<Flag> SiteFlags(SiteOptions& options);

}  // namespace nadir
