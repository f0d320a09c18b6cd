#include "server/rpc/caller.h"

#include <absl/time/clock.h>

#include "proto/wire.h"
#include "server/log.h"

namespace nadir {

bool LogPace::Allows() {
  const int64_t second = absl::ToUnixSeconds(absl::Now());
  return last_second_.exchange(second) != second;
}

std::string_view TokenOf(const grpc::ServerContextBase& context) {
  const auto& headers = context.client_metadata();
  const auto found = headers.find("authorization");
  return found == headers.end() ? "" : BearerToken({found->second.data(), found->second.size()});
}

absl::StatusOr<std::string> Authenticate(const grpc::ServerContextBase& context,
                                         const Tokens& tokens) {
  static LogPace pace;
  absl::StatusOr<std::string> owner = tokens.OwnerOf(TokenOf(context));
  if (!owner.ok() && pace.Allows()) {
    LogWarning("call_refused", {{"peer", context.peer()}, {"error", owner.status()}});
  }
  return owner;
}

absl::Status CheckNotRevoked(const Tokens& tokens, std::string_view token,
                             const std::string& owner) {
  const absl::StatusOr<std::string> now = tokens.OwnerOf(token);
  if (now.ok() ? *now == owner : absl::IsUnavailable(now.status())) return absl::OkStatus();
  return absl::UnauthenticatedError("the token has been withdrawn");
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), FitMessage(std::string(status.message()))};
}

}  // namespace nadir
