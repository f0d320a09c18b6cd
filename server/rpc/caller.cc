#include "server/rpc/caller.h"

#include <absl/time/clock.h>

#include <atomic>

#include "proto/wire.h"
#include "server/log.h"

namespace nadir {
namespace {

// At most a line a second, so that a stranger cannot fill the disk.
void LogRefusal(const grpc::ServerContextBase& context, const absl::Status& refusal) {
  static std::atomic<int64_t> last_second = 0;
  const int64_t second = absl::ToUnixSeconds(absl::Now());
  if (last_second.exchange(second) == second) return;
  LogWarning("call_refused", {{"peer", context.peer()}, {"error", refusal}});
}

}  // namespace

absl::StatusOr<std::string> Authenticate(const grpc::ServerContextBase& context,
                                         const Tokens& tokens) {
  const auto& headers = context.client_metadata();
  const auto found = headers.find("authorization");
  const grpc::string_ref value = found == headers.end() ? "" : found->second;
  absl::StatusOr<std::string> owner = tokens.OwnerOf(BearerToken({value.data(), value.size()}));
  if (!owner.ok()) LogRefusal(context, owner.status());
  return owner;
}

grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), FitMessage(std::string(status.message()))};
}

}  // namespace nadir
