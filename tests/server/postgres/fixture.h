// A real PostgreSQL that lasts as long as the test program, and a new database for each test.
#pragma once

#include "server/postgres/postgres_store.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {

void CrashPostgres();
void StartPostgres();

// The database that belongs to a test's folder. The first call creates it.
std::string DatabaseUrl(const std::filesystem::path& folder, const std::string& role = "nadir");
// As one more server, with a cache of its own within `folder`.
OpenedStore OpenAsNewServer(const std::filesystem::path& folder, const PostgresOptions& options);

class PostgresFixture : public ServerFixture {
 protected:
  std::filesystem::path folder() const { return store().parent_path(); }
  std::string url() const { return DatabaseUrl(folder()); }

  // As the superuser. Count takes what follows SELECT count(*) FROM.
  void Execute(const std::string& statements) const;
  int64_t Count(const std::string& rows) const;

  // A server's command line.
  std::vector<std::string> Words(const std::string& program,
                                 const std::vector<std::string>& flags = {}) const;
  std::string log() const { return folder() / "log"; }
  static std::string TextOf(const std::filesystem::path& file);
  // The datasets and models in a cache, at any depth.
  static int FilesIn(const std::filesystem::path& cache);
};

}  // namespace nadir
