#include "tests/server/postgres/fixture.h"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <mutex>
#include <set>

#include "proto/wire.h"

namespace nadir {
namespace {

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

std::unique_ptr<PostgresConnection> Connect(const std::string& url) {
  return Must(PostgresConnection::Open(Must(PostgresTarget::Parse(url))));
}

class Cluster {
 public:
  static Cluster& Get() {
    static Cluster cluster;
    return cluster;
  }

  void Do(const std::string& action) const {
    const CommandResult result = RunCommand(Command(action));
    if (result.exit_code != 0) throw std::runtime_error(result.output);
  }

  std::string Url(const std::string& database, const std::string& role) {
    const std::lock_guard lock(mutex_);
    if (databases_.insert(database).second) {
      Check(Connect(Compose("postgres", "admin"))
                ->Script(fmt::format("CREATE DATABASE \"{}\" OWNER nadir", database)));
    }
    return Compose(database, role);
  }

 private:
  // A commit that asks for it waits for a standby that never comes, and so can be left in doubt.
  Cluster() {
    for (const char* variable : {"PGHOSTADDR", "PGSERVICE", "PGPORT", "PGPASSWORD", "PGOPTIONS"})
      unsetenv(variable);
    if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot create " + folder_);
    holder_.reset(popen(Command("hold").c_str(), "we"));
    Do("start fsync=off shared_buffers=32MB synchronous_commit=local "
       "synchronous_standby_names=absent");
  }

  std::string Command(const std::string& action) const {
    return fmt::format("'{}' {} {}", NADIR_PRIVATE_POSTGRES, folder_, action);
  }

  std::string Compose(const std::string& database, const std::string& role) const {
    return fmt::format("postgresql://{}@/{}?host={}", role, database, folder_);
  }

  std::string folder_ =
      "/tmp/nadir-postgres-XXXXXX";  // Short enough for a socket, and open to all.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> holder_{nullptr, pclose};
  std::mutex mutex_;
  std::set<std::string> databases_;
};

}  // namespace

void CrashPostgres() { Cluster::Get().Do("crash"); }
void StartPostgres() { Cluster::Get().Do("start"); }

std::string DatabaseUrl(const std::filesystem::path& folder, const std::string& role) {
  return Cluster::Get().Url(folder.filename(), role);
}

OpenedStore OpenAsNewServer(const std::filesystem::path& folder, const PostgresOptions& options) {
  const std::filesystem::path cache = folder / RandomId();
  std::filesystem::create_directory(cache);
  return Must(OpenPostgresStore(Must(PostgresTarget::Parse(DatabaseUrl(folder))), cache, options));
}

void PostgresFixture::Execute(const std::string& statements) const {
  Check(Connect(DatabaseUrl(folder(), "admin"))->Script(statements));
}

int64_t PostgresFixture::Count(const std::string& rows) const {
  return Must(Connect(DatabaseUrl(folder(), "admin"))->Number("SELECT count(*) FROM " + rows, {}))
      .value_or(0);
}

std::vector<std::string> PostgresFixture::Words(const std::string& program,
                                                const std::vector<std::string>& flags) const {
  std::vector<std::string> words = {
      program, "--store", url(), "--cache", folder() / "cache", "--workers", "1", "--cores", "1"};
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

std::string PostgresFixture::TextOf(const std::filesystem::path& file) {
  std::ifstream stream(file);
  return {std::istreambuf_iterator<char>(stream), {}};
}

int PostgresFixture::FilesIn(const std::filesystem::path& cache) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(cache)) {
    count += IsItemName(entry.path().string()) ? 1 : 0;
  }
  return count;
}

}  // namespace nadir
