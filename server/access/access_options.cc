#include "server/access/access_options.h"

#include "core/types/status.h"
#include "server/log.h"

namespace nadir {

std::vector<Flag> AccessFlags(AccessOptions& options) {
  Limits& limits = options.limits;
  return {
      FileFlag("tokens", "Lines of OWNER TOKEN (default: the one token $NADIR_TOKEN, else none)",
               options.tokens_file),
      FileFlag("tls-cert", "Serve TLS with this PEM certificate chain", options.tls_cert),
      FileFlag("tls-key", "Its private key", options.tls_key),
      SwitchFlag("allow-anonymous", "Listen beyond loopback even without tokens",
                 options.allow_anonymous),
      SizeFlag("max-upload", "The largest dataset", limits.upload_bytes),
      CountFlag("max-fits", "The most lambdas x folds of a job", limits.fits),
      SizeFlag("max-stored", "Each owner's stored bytes", limits.stored_bytes),
      CountFlag("max-queued", "Each owner's queued jobs", limits.queued_jobs),
      CountFlag("max-watchers", "Each owner's watches and waits at once", limits.watchers),
      CountFlag("max-calls", "Each owner's other calls at once", limits.calls),
      CountFlag("upload-timeout", "The seconds that an idle upload is kept",
                limits.upload_timeout_seconds),
  };
}

absl::Status CheckExposure(std::string_view flag, const Address& address,
                           const AccessOptions& options, const Tokens& tokens) {
  if (address.IsLoopback()) return absl::OkStatus();
  if (!tokens.required() && !options.allow_anonymous) {
    return Invalid(
        "{}: anyone who can reach {} could read and delete all jobs and data; give --tokens FILE "
        "or set NADIR_TOKEN, or else insist with --allow-anonymous",
        flag, address.ToString());
  }
  if (!tokens.required()) LogWarning("open_to_anyone", {{"address", address.ToString()}});
  if (options.tls_cert.empty()) LogWarning("not_encrypted", {{"address", address.ToString()}});
  return absl::OkStatus();
}

}  // namespace nadir
