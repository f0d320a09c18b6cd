#include "server/postgres/postgres_store.h"

#include <unistd.h>

#include "core/types/status.h"
#include "proto/wire.h"
#include "server/jobs/periodic.h"
#include "server/log.h"
#include "server/postgres/cache.h"
#include "server/postgres/chunks.h"
#include "server/postgres/schema.h"

namespace nadir {
namespace {

class PostgresDatabase final : public Database {
 public:
  explicit PostgresDatabase(std::shared_ptr<PostgresPool> pool) : pool_(std::move(pool)) {}

  absl::Status Read(Body body) override { return pool_->Run(body); }
  absl::Status Write(Purpose /*purpose*/, Body body) override { return pool_->Transaction(body); }

 private:
  const std::shared_ptr<PostgresPool> pool_;
};

bool IsOnShelf(const Item& item) { return !item.name().empty() && item.content().empty(); }

// The files lie in the database. The folder holds copies, and new files on their way there.
class PostgresShelf final : public FolderShelf {
 public:
  PostgresShelf(std::shared_ptr<PostgresPool> pool, const std::filesystem::path& folder,
                const PostgresOptions& options)
      : FolderShelf(folder),
        pool_(std::move(pool)),
        cache_(folder, options.cache_bytes),
        silence_(options.silence),
        upkeep_(Periodically(options.upkeep, [this](const std::stop_token& stop) {
          const absl::Status status = Upkeep(stop);
          if (!status.ok()) LogWarning("store_failed", {{"error", status}});
        })) {}

  absl::Status Publish(const Item& item) override {
    if (!IsOnShelf(item)) return absl::OkStatus();
    const FileCache::Pin file = cache_.Use(item.name(), item.bytes());
    cache_.MarkAsCopy(*file);  // Whoever means to try again holds a pin.
    NADIR_ASSIGN_OR_RETURN(const MappedFile mapped, MapFile(Path(item.name())));
    return PutFile(*pool_, item.name(), mapped.bytes);
  }

  absl::StatusOr<Pin> Fetch(const Item& item) override {
    if (!IsOnShelf(item)) return Pin();
    FileCache::Pin file = cache_.Use(item.name(), item.bytes());
    const std::lock_guard loading(file->loading);
    if (access(Path(item.name()).c_str(), F_OK) == 0) return Pin(file);
    cache_.MarkAsCopy(*file);
    absl::Status status = Download(item);
    if (absl::IsResourceExhausted(status)) {
      cache_.Evict(cache_.Idle());
      status = Download(item);
    }
    if (status.ok()) return Pin(file);
    if (absl::IsNotFound(status) || absl::IsUnavailable(status)) return status;
    status = absl::UnavailableError(  // Another server may have better luck.
        fmt::format("the server cannot copy data to its --cache: {}",
                    std::string(status.message())));
    LogError("store_failed", {{"error", status}});
    return status;
  }

  // What cannot be given up now is swept later.
  void Remove(const std::string& name) override {
    if (cache_.Remove(name)) GiveUpFile(*pool_, name).IgnoreError();
  }

  // The database may have been restored since, so no earlier copy is trusted.
  absl::Status Sweep(JobStore& /*store*/) override {
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(folder(), error)) {
      if (IsItemName(entry.path().string())) cache_.Remove(entry.path().filename());
    }
    return error ? FileError("list", folder()) : absl::OkStatus();
  }

 private:
  absl::Status Download(const Item& item) {
    const std::filesystem::path part = Path(fmt::format("part-{}-{}", RandomId(8), item.name()));
    ItemWriter writer(part);
    absl::Status status = GetFile(*pool_, item.name(), item.bytes(),
                                  [&](std::string_view chunk) { return writer.Write(chunk); });
    if (status.ok()) status = writer.Finish().status();
    if (status.ok() && rename(part.c_str(), Path(item.name()).c_str()) != 0) {
      status = FileError("rename", part);
    }
    unlink(part.c_str());
    return status;
  }

  // What a user has deleted leaves the database, and every server's disk.
  absl::Status Upkeep(const std::stop_token& stop) {
    NADIR_RETURN_IF_ERROR(pool_->Run(
        [&](Sql& sql) { return EndStalledSessions(sql, pool_->options().stall_limit); }));
    NADIR_ASSIGN_OR_RETURN(const auto deleted, MissingFiles(*pool_, cache_.Idle()));
    cache_.Evict(deleted);
    for (bool more = true; more && !stop.stop_requested();) {
      NADIR_ASSIGN_OR_RETURN(more, SweepFiles(*pool_, silence_));
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<PostgresPool> pool_;
  FileCache cache_;
  const absl::Duration silence_;
  std::jthread upkeep_;  // Last, so that it is joined first.
};

}  // namespace

absl::StatusOr<OpenedStore> OpenPostgresStore(const PostgresTarget& target,
                                              const std::filesystem::path& cache,
                                              const PostgresOptions& options) {
  const auto pool = std::make_shared<PostgresPool>(target, options.pool);
  OpenedStore opened;
  NADIR_RETURN_IF_ERROR(pool->Run([&](PostgresConnection& connection) {
    opened.description = "postgresql://" + connection.Description();
    return absl::OkStatus();
  }));
  opened.shelf = std::make_unique<PostgresShelf>(pool, cache, options);
  opened.store =
      std::make_unique<JobStore>(std::make_unique<PostgresDatabase>(pool), *opened.shelf);
  return opened;
}

}  // namespace nadir
