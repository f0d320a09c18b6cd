// The server's port: encryption, keepalive, message sizes, health and reflection.
#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "proto/wire.h"
#include "server/access/access_options.h"

namespace grpc {
class Server;
}  // namespace grpc

namespace nadir {

class GrpcService;

// Listens on the Unix socket at the path `socket`, or if that is empty on `address`, whose port it
// fills in if that was 0.
absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(Address& address, const std::string& socket,
                                                     const AccessOptions& access,
                                                     const Tokens& tokens, GrpcService& service);

}  // namespace nadir
