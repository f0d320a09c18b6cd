// The service over gRPC. Each call has a thread of its own, so a slow reader delays only itself.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <atomic>
#include <memory>

#include "server/access/tokens.h"
#include "server/jobs/service.h"
#include "server/store/folder_shelf.h"

namespace nadir {

// Once `closing` is true, calls that wait for a job end with UNAVAILABLE.
std::unique_ptr<grpc::Service> MakeGrpcService(Service& service, FolderShelf& shelf,
                                               const Tokens& tokens, v1::ServerInfo info,
                                               const std::atomic<bool>& closing);

}  // namespace nadir
