// What every call starts and ends with.
#pragma once

#include <absl/status/statusor.h>
#include <grpcpp/server_context.h>

#include <string>

#include "server/access/tokens.h"

namespace nadir {

// The owner that the call's bearer token names.
absl::StatusOr<std::string> Authenticate(const grpc::ServerContextBase& context,
                                         const Tokens& tokens);

grpc::Status ToGrpc(const absl::Status& status);

inline absl::Status ClientGone() { return absl::CancelledError("the client has gone"); }
inline absl::Status ServerStopping() { return absl::UnavailableError("the server is stopping"); }
inline absl::Status Unreadable() {
  return absl::InvalidArgumentError("the request is missing, or is not this call's message");
}

}  // namespace nadir
