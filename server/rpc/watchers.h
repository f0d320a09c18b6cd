// WatchJob and WaitJob. One thread serves every watcher and never waits for one, so a watcher costs
// a few kilobytes whether or not it reads.
#pragma once

#include <atomic>
#include <memory>

#include "server/access/tokens.h"
#include "server/jobs/service.h"

namespace grpc {
class CallbackGenericService;
}

namespace nadir {

// Once `closing` is true, the calls end with UNAVAILABLE. It must outlive the grpc::Server.
std::unique_ptr<grpc::CallbackGenericService> MakeWatchService(Service& service,
                                                               const Tokens& tokens,
                                                               const std::atomic<bool>& closing);

}  // namespace nadir
