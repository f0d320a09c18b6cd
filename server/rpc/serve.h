// The nadir-server program.
#pragma once

#include <absl/status/status.h>

#include "proto/wire.h"
#include "server/access/access_options.h"
#include "server/http/site_options.h"
#include "server/jobs/scheduler.h"
#include "server/rpc/open_store.h"
#include "server/solver.h"

namespace nadir {

struct ServerOptions {
  Address listen{"127.0.0.1", 50051};
  StoreOptions store;
  Scheduler::Options scheduler;
  AccessOptions access;
  SiteOptions site;
  bool is_private = false;  // In place of `listen` and `store`.
};

// Serves until SIGINT or SIGTERM. Call it before the process has other threads.
absl::Status Serve(const ServerOptions& options, Solver solver);

// Reads the command line, runs a server or one of its workers, and returns the exit code.
int ServerMain(int argc, char** argv, Solver solver);

}  // namespace nadir
