// A job store in PostgreSQL, which any number of servers share.
#pragma once

#include <filesystem>

#include "server/postgres/pool.h"
#include "server/store/folder_shelf.h"

namespace nadir {

struct PostgresOptions {
  PostgresPool::Options pool;
  // The bytes of datasets and models that this server keeps copies of. Those in use may pass it.
  int64_t cache_bytes = int64_t{10} << 30;
  // A file whose writer has been silent for so long is swept away.
  absl::Duration silence = absl::Minutes(1);
  // The pause between sweeps.
  absl::Duration upkeep = absl::Seconds(2);
};

// `cache` is a folder for this store alone. Shelf::Sweep empties it.
absl::StatusOr<OpenedStore> OpenPostgresStore(const PostgresTarget& target,
                                              const std::filesystem::path& cache,
                                              const PostgresOptions& options = {});

}  // namespace nadir
