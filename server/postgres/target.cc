#include "server/postgres/target.h"

#include <libpq-fe.h>

#include <cstdlib>
#include <memory>

#include "core/types/status.h"

namespace nadir {
namespace {

// libpq would read a part of such a password as the host or the database, which its errors quote.
bool HasStrayAt(std::string_view url) {
  const std::string_view rest = url.substr(url.find("://") + 3);
  const size_t last = rest.rfind('@');
  return last != std::string_view::npos && rest.find_first_of("@/?") != last;
}

}  // namespace

bool IsPostgresUrl(std::string_view text) {
  return text.starts_with("postgresql://") || text.starts_with("postgres://");
}

absl::StatusOr<PostgresTarget> PostgresTarget::Parse(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  if (!IsPostgresUrl(url) || parsed == nullptr || HasStrayAt(url)) {
    return Invalid(
        "write postgresql://USER@HOST:PORT/DATABASE?OPTION=VALUE with libpq's options, "
        "percent-encode any @ / ? % or & within a part, and give the password in PGPASSWORD");
  }
  PostgresTarget target{{{"connect_timeout", "5"}, {"target_session_attrs", "read-write"}}};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) target.settings[option->keyword] = option->val;
  }
  target.settings["application_name"] = "nadir-server";  // By which servers know each other.
  return target;
}

void PostgresTarget::TakePasswordVariable() {
  if (const char* password = std::getenv("PGPASSWORD")) settings.emplace("password", password);
  unsetenv("PGPASSWORD");
}

}  // namespace nadir
