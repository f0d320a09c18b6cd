#include "server/rpc/open_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/types/status.h"

namespace nadir {
namespace {

// How soon a server notices what another has done.
constexpr absl::Duration kSharedBeat = absl::Milliseconds(250);
// How often it stores its jobs' progress, which is most of what it costs the database.
constexpr absl::Duration kSharedWrites = absl::Seconds(1);

// By the XDG convention. Empty if there is no home.
std::string UsersFolder(const char* variable, const char* below_home) {
  if (const char* base = std::getenv(variable); base != nullptr && *base == '/') {
    return std::filesystem::path(base) / "nadir";
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / below_home / "nadir";
}

// False if another process has it. The lock lasts as long as this one, however that ends.
absl::StatusOr<bool> TakeFolder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  errno = error.value();
  if (error) return FileError("create", folder);
  const std::filesystem::path path = folder / "nadir.lock";
  const int lock = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (lock < 0) return FileError("open", path);
  if (flock(lock, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) return FileError("lock", path);
  close(lock);
  return false;
}

absl::StatusOr<OpenedStore> OpenFolder(const std::filesystem::path& folder) {
  NADIR_ASSIGN_OR_RETURN(const bool taken, TakeFolder(folder));
  if (!taken) {
    return absl::FailedPreconditionError(
        fmt::format("another nadir-server is using the store {}; stop it, or give another --store",
                    folder.string()));
  }
  const std::filesystem::path path = folder / "jobs.sqlite";
  auto shelf = std::make_unique<FolderShelf>(folder);
  absl::StatusOr<std::unique_ptr<JobStore>> store = OpenSqliteStore(path, *shelf);
  if (store.ok()) return OpenedStore{std::move(shelf), *std::move(store), folder};
  return absl::FailedPreconditionError(
      fmt::format("{}: {}", path.string(), std::string(store.status().message())));
}

// The servers of one machine each take the first free folder, so a dead one's is reused.
absl::StatusOr<std::filesystem::path> TakeCache(const std::filesystem::path& caches) {
  for (int number = 1;; ++number) {
    std::filesystem::path folder = caches / fmt::format("server-{}", number);
    NADIR_ASSIGN_OR_RETURN(const bool taken, TakeFolder(folder));
    if (!taken) continue;
    struct stat facts {};
    if (lstat(folder.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
        chmod(folder.c_str(), S_IRWXU) == 0) {
      return folder;
    }
    return Invalid("--cache: {} is not this user's own folder; choose another", folder.string());
  }
}

// Taken for a folder, a mistyped address would start a private queue and log its password.
bool LooksLikeDatabase(std::string_view value) {
  constexpr std::array kSigns = {
      "://", "postgres:", "postgresql:", "host=", "dbname=", "password="};
  return std::ranges::any_of(
      kSigns, [&](const char* sign) { return value.find(sign) != std::string_view::npos; });
}

absl::Status SetLocation(const std::string& value, StoreOptions& options) {
  options.database.reset();
  if (!LooksLikeDatabase(value)) {
    options.folder = value;
    return absl::OkStatus();
  }
  if (!IsPostgresUrl(value)) return Invalid("give a folder, or a URL that starts postgresql://");
  NADIR_ASSIGN_OR_RETURN(options.database, PostgresTarget::Parse(value));
  return absl::OkStatus();
}

absl::Duration Lease(const StoreOptions& options) {
  return std::min(absl::Seconds(options.lease_seconds), absl::Hours(24));
}

}  // namespace

JobQueue::Options StoreOptions::ForQueue() const {
  if (!database) return {};
  return {.shared = true,
          .lease = Lease(*this),
          .beat = kSharedBeat,
          .write_every = std::min(kSharedWrites, Lease(*this) / 5)};
}

std::vector<Flag> StoreFlags(StoreOptions& options) {
  options.folder = UsersFolder("XDG_STATE_HOME", ".local/state");
  options.cache = UsersFolder("XDG_CACHE_HOME", ".cache");
  return {
      {"store", "FOLDER|URL",
       "Where jobs are kept: a folder (default ~/.local/state/nadir) or postgresql://...",
       [&](const std::string& value) { return SetLocation(value, options); }},
      {"cache", "FOLDER", "With PostgreSQL: where copies of data lie (default ~/.cache/nadir)",
       [&](const std::string& value) {
         options.cache = value;
         return absl::OkStatus();
       }},
      SizeFlag("cache-size", "With PostgreSQL: what those copies may take",
               options.postgres.cache_bytes),
      CountFlag("store-connections", "With PostgreSQL: the most connections to it",
                options.postgres.pool.connections),
      CountFlag("lease", "With PostgreSQL: the seconds until a silent server's jobs move on",
                options.lease_seconds),
  };
}

absl::StatusOr<OpenedStore> OpenStore(const StoreOptions& options) {
  if (!options.database) {
    if (options.folder.empty()) return Invalid("--store: give a folder");
    return OpenFolder(std::filesystem::absolute(options.folder));
  }
  if (options.cache.empty()) return Invalid("--cache: give a folder");
  NADIR_ASSIGN_OR_RETURN(const auto cache, TakeCache(std::filesystem::absolute(options.cache)));
  PostgresTarget target = *options.database;
  target.TakePasswordVariable();
  PostgresOptions postgres = options.postgres;
  // Waiting for a stalled server's lock must not cost the others their own leases.
  postgres.pool.stall_limit = std::min(postgres.pool.stall_limit, Lease(options) / 4);
  postgres.silence = 2 * Lease(options);
  return OpenPostgresStore(target, cache, postgres);
}

}  // namespace nadir
