#include "server/rpc/serve.h"

#include <absl/time/clock.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/types/status.h"
#include "proto/token.h"
#include "server/http/site.h"
#include "server/jobs/scheduler.h"
#include "server/log.h"
#include "server/rpc/grpc_service.h"
#include "server/rpc/listen.h"
#include "server/rpc/private_folder.h"

namespace nadir {
namespace {

constexpr absl::Duration kShutdownGrace = absl::Seconds(1);

// Workers inherit all this, so Ctrl-C reaches the server alone and counts as no job's crash.
sigset_t PrepareProcess() {
  umask(S_IRWXG | S_IRWXO);  // The store holds users' data.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  return stop_signals;
}

v1::ServerInfo DescribeServer(const ServerOptions& options) {
  v1::ServerInfo info;
  info.set_version(NADIR_VERSION);
  info.set_workers(options.scheduler.workers);
  info.set_cores(options.scheduler.cores);
  return info;
}

}  // namespace

absl::Status Serve(const ServerOptions& options, Solver solver) {
  const sigset_t stop_signals = PrepareProcess();
  std::unique_ptr<PrivateFolder> own;
  if (options.is_private) {
    NADIR_ASSIGN_OR_RETURN(own, PrivateFolder::Create());
    unsetenv(kTokenVariable);
    solver.validate = nullptr;  // The solve would read the data a second time.
  }
  NADIR_ASSIGN_OR_RETURN(const auto tokens, Tokens::Load(options.access.tokens_file));
  NADIR_RETURN_IF_ERROR(CheckExposure("--listen", options.listen, options.access, *tokens));
  if (const std::optional<Address>& http = options.site.address) {
    NADIR_RETURN_IF_ERROR(CheckExposure("--http", *http, options.access, *tokens));
  }
  NADIR_ASSIGN_OR_RETURN(const OpenedStore opened,
                         own ? own->OpenStore() : OpenStore(options.store));
  FolderShelf& shelf = *opened.shelf;
  const std::unique_ptr<JobStore>& store = opened.store;
  JobQueue queue(*store, options.store.ForQueue());
  NADIR_RETURN_IF_ERROR(queue.Recover());
  NADIR_RETURN_IF_ERROR(shelf.Sweep(*store));
  Scheduler scheduler(*store, shelf, queue, options.scheduler);

  std::atomic<bool> stopping = false;
  const int cores = options.scheduler.cores;
  StatusSite site(options.site, *tokens, {*store, shelf, queue, scheduler, cores, stopping});
  Service service(*store, shelf, queue,
                  {.solver = solver,
                   .limits = options.access.limits,
                   .admission = &scheduler.admission(),
                   .cores = cores});
  std::atomic<bool> closing = false;
  const auto grpc_service =
      MakeGrpcService(service, shelf, *tokens, DescribeServer(options), closing);
  Address address = options.listen;
  const std::string socket = own ? own->socket() : "";
  NADIR_ASSIGN_OR_RETURN(const auto server,
                         Listen(address, socket, options.access, *tokens, *grpc_service));
  const std::string place = own ? "unix:" + socket : address.ToString();
  NADIR_RETURN_IF_ERROR(site.Listen(options.access));
  LogInfo("server_started", {{"version", NADIR_VERSION},
                             {"address", place},
                             {"store", opened.description},
                             {"workers", options.scheduler.workers},
                             {"cores", cores},
                             {"memory", options.scheduler.memory}});
  scheduler.Start([&] { return MakeProcessWorker(shelf.folder()); });
  std::printf("nadir-server is listening on %s\n", place.c_str());
  if (options.site.address) std::printf("its status page is at %s\n", site.url().c_str());
  std::fflush(stdout);

  if (own) StopWhenInputEnds();
  int signal = 0;
  sigwait(&stop_signals, &signal);
  LogInfo("server_stopping");
  stopping = true;
  server->GetHealthCheckService()->Shutdown();
  scheduler.Drain();  // Calls are still served, so whoever waits for a job gets its result.
  closing = true;
  server->Shutdown(absl::ToChronoTime(absl::Now() + kShutdownGrace));
  return absl::OkStatus();
}

}  // namespace nadir
