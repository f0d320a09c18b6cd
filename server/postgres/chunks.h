// Large files in the database, as chunks. The tables are described in schema.cc.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>
#include <vector>

#include "server/postgres/pool.h"

namespace nadir {

// Carries on where an earlier call for this name stopped. No lock is held between two chunks.
absl::Status PutFile(PostgresPool& pool, const std::string& name, std::string_view content);

// NOT_FOUND if the file has been deleted, even halfway.
absl::Status GetFile(PostgresPool& pool, const std::string& name, int64_t bytes,
                     absl::FunctionRef<absl::Status(std::string_view)> on_chunk);

// Makes the file rubbish, unless an item holds it.
absl::Status GiveUpFile(PostgresPool& pool, const std::string& name);

// Those of `names` that have no file. They must hold no '/'.
absl::StatusOr<std::vector<std::string>> MissingFiles(PostgresPool& pool,
                                                      const std::vector<std::string>& names);

// Gives up the files whose writers have been silent for `silence`, and deletes some rubbish.
// Returns whether there may be more.
absl::StatusOr<bool> SweepFiles(PostgresPool& pool, absl::Duration silence);

}  // namespace nadir
