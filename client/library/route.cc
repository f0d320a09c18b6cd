#include "client/library/route.h"

#include "core/types/status.h"
#include "proto/token.h"

namespace nadir {

absl::StatusOr<Route> PlanRoute(std::string_view address, const ClientOptions& options) {
  constexpr std::string_view kTlsScheme = "tls://";
  Route route{.tls = address.starts_with(kTlsScheme)};
  if (route.tls) address.remove_prefix(kTlsScheme.size());
  NADIR_ASSIGN_OR_RETURN(route.address, Address::Parse(address));
  if (!options.tls_roots.empty()) {
    if (!route.tls) return Invalid("tls_roots: goes with TLS; write tls://{}", address);
    if (options.tls_roots.find("-----BEGIN CERTIFICATE-----") == std::string::npos) {
      return Invalid("tls_roots: holds no PEM certificate");
    }
  }
  if (options.token.empty()) return route;
  NADIR_RETURN_IF_ERROR(CheckToken(options.token));
  if (!route.tls && !route.address.IsLoopback() && !options.allow_plaintext) {
    return Invalid(
        "the token would travel to {0} in clear text; write tls://{0}, or on a network that you "
        "trust give --allow-plaintext (ClientOptions::allow_plaintext)",
        address);
  }
  return route;
}

}  // namespace nadir
