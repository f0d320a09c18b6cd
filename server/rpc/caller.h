// What every call starts and ends with.
#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/server_context.h>

#include <atomic>
#include <string>

#include "server/access/tokens.h"

namespace nadir {

// Allows a line a second, so that a stranger cannot fill the disk with the log.
class LogPace {
 public:
  bool Allows();

 private:
  std::atomic<int64_t> last_second_ = 0;
};

// The call's bearer token, or empty.
std::string_view TokenOf(const grpc::ServerContextBase& context);

// The owner that the call's bearer token names.
absl::StatusOr<std::string> Authenticate(const grpc::ServerContextBase& context,
                                         const Tokens& tokens);

// For a call that is under way. A broken tokens file, which keeps new calls out, does not end it.
absl::Status CheckNotRevoked(const Tokens& tokens, std::string_view token,
                             const std::string& owner);

grpc::Status ToGrpc(const absl::Status& status);

inline absl::Status ClientGone() { return absl::CancelledError("the client has gone"); }
inline absl::Status ServerStopping() { return absl::UnavailableError("the server is stopping"); }
inline absl::Status Unreadable() {
  return absl::InvalidArgumentError("the request is missing, or is not this call's message");
}

}  // namespace nadir
