// The store that --store names: a folder of this server's own, or a PostgreSQL database.
#pragma once

#include <optional>
#include <vector>

#include "server/flag.h"
#include "server/jobs/job_queue.h"
#include "server/postgres/postgres_store.h"

namespace nadir {

struct StoreOptions {
  std::string folder;                      // Unless there is a database.
  std::optional<PostgresTarget> database;  // The rest is for that.
  PostgresOptions postgres;
  std::string cache;
  int64_t lease_seconds = 30;

  JobQueue::Options ForQueue() const;
};

// It gives `options` the user's default folders.
std::vector<Flag> StoreFlags(StoreOptions& options);

// The shelf's folder is this process's alone until it ends. Call it before there are other threads.
absl::StatusOr<OpenedStore> OpenStore(const StoreOptions& options);

}  // namespace nadir
