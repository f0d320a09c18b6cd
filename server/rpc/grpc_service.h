// The service over gRPC. A caller's token is checked before any of its request is received. Each
// call but a watch has a thread of its own, so a slow sender or reader delays only itself.
#pragma once

#include <atomic>
#include <memory>

#include "server/access/tokens.h"
#include "server/jobs/service.h"
#include "server/store/folder_shelf.h"

namespace grpc {
class ServerBuilder;
}

namespace nadir {

// It must outlive the grpc::Server.
class GrpcService {
 public:
  virtual ~GrpcService() = default;
  virtual void RegisterWith(grpc::ServerBuilder& builder) = 0;
};

// Once `closing` is true, calls that wait for a job end with UNAVAILABLE.
std::unique_ptr<GrpcService> MakeGrpcService(Service& service, FolderShelf& shelf,
                                             const Tokens& tokens, v1::ServerInfo info,
                                             const std::atomic<bool>& closing);

}  // namespace nadir
