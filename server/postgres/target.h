// Which PostgreSQL database to use, and as whom.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <string_view>

namespace nadir {

bool IsPostgresUrl(std::string_view text);

struct PostgresTarget {
  // What the URL leaves out comes from libpq's variables and files. No error quotes the URL.
  static absl::StatusOr<PostgresTarget> Parse(const std::string& url);

  // Moves PGPASSWORD out of the environment, which workers inherit. Needs a single thread.
  void TakePasswordVariable();

  std::map<std::string, std::string> settings;  // By libpq's keywords. They may hold a password.
};

}  // namespace nadir
