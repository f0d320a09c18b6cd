// A crowd that follows one job to its end, each watcher on a connection of its own.
#include <grpcpp/grpcpp.h>

#include <deque>

#include "bench/load/load.h"
#include "nadir/v1/service.grpc.pb.h"

namespace nadir::load {
namespace {

struct Watcher {
  Watcher(const std::string& address, const v1::WatchJobRequest& request,
          grpc::CompletionQueue& queue) {
    grpc::ChannelArguments own;
    own.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    own.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    v1::Nadir::Stub stub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), own));
    stream = stub.AsyncWatchJob(&context, request, &queue, this);
  }

  grpc::ClientContext context;
  std::unique_ptr<grpc::ClientAsyncReader<v1::JobEvent>> stream;
  v1::JobEvent event;
};

}  // namespace

Figures Watchers(const Arguments& arguments) {
  const int count = std::stoi(arguments[2]);
  v1::WatchJobRequest request;
  request.set_job(arguments[1]);
  grpc::CompletionQueue queue;
  std::deque<Watcher> watchers;
  for (int k = 0; k < count; ++k) watchers.emplace_back(arguments[0], request, queue);
  double events = 0;
  int satisfied = 0;
  for (int open = count; open > 0;) {
    void* tag = nullptr;
    bool ok = false;
    queue.Next(&tag, &ok);
    Watcher& watcher = *static_cast<Watcher*>(tag);
    events += ok && watcher.event.sequence() > 0 ? 1 : 0;
    satisfied += watcher.event.has_job() ? 1 : 0;
    if (ok && !watcher.event.has_job()) {
      watcher.stream->Read(&watcher.event, tag);
    } else {
      --open;
    }
  }
  if (satisfied != count) Must(absl::InternalError("a watcher missed the final event"));
  return {{"events", events}};
}

}  // namespace nadir::load
