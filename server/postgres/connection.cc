#include "server/postgres/connection.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <endian.h>
#include <libpq-fe.h>
#include <poll.h>

#include <vector>

#include "core/types/status.h"

namespace nadir {
namespace {

constexpr Oid kBytea = 17;
constexpr Oid kBigint = 20;
constexpr int kBinary = 1;

std::string OneLine(const char* text) {
  return absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty()), " ");
}

std::string_view Field(const PGresult& result, int code) {
  const char* field = PQresultErrorField(&result, code);
  return field == nullptr ? "" : field;
}

// Arguments as libpq takes them.
struct Parameters {
  explicit Parameters(Sql::Arguments arguments) {
    numbers.reserve(arguments.size());
    for (const auto& argument : arguments) {
      std::string_view bytes;
      if (const int64_t* number = std::get_if<int64_t>(&argument)) {
        bytes = {reinterpret_cast<const char*>(&numbers.emplace_back(htobe64(*number))), 8};
      } else {
        bytes = std::get<std::string_view>(argument);
      }
      types.push_back(std::holds_alternative<int64_t>(argument) ? kBigint : kBytea);
      values.push_back(bytes.empty() ? "" : bytes.data());  // A null pointer would mean NULL.
      lengths.push_back(static_cast<int>(bytes.size()));
      formats.push_back(kBinary);
    }
  }

  std::vector<uint64_t> numbers;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  std::vector<int> formats;
};

class ResultRow final : public Sql::Row {
 public:
  ResultRow(const PGresult& result, int row) : result_(result), row_(row) {}

  // Big-endian, of any width.
  int64_t Number(int column) const override {
    uint64_t number = 0;
    for (const char byte : Bytes(column)) number = number << 8 | static_cast<uint8_t>(byte);
    return static_cast<int64_t>(number);
  }

  std::string_view Bytes(int column) const override {
    return {PQgetvalue(&result_, row_, column), size_t(PQgetlength(&result_, row_, column))};
  }

 private:
  const PGresult& result_;
  int row_;
};

}  // namespace

PostgresConnection::PostgresConnection(pg_conn* connection) : connection_(connection, PQfinish) {}

absl::StatusOr<std::unique_ptr<PostgresConnection>> PostgresConnection::Open(
    const PostgresTarget& target) {
  std::vector<const char*> keywords;
  std::vector<const char*> values;
  for (const auto& [keyword, value] : target.settings) {
    keywords.push_back(keyword.c_str());
    values.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  values.push_back(nullptr);
  PGconn* raw = PQconnectdbParams(keywords.data(), values.data(), /*expand_dbname=*/0);
  std::unique_ptr<PostgresConnection> opened(new PostgresConnection(raw));
  if (PQstatus(raw) != CONNECTION_OK || PQsetnonblocking(raw, 1) != 0) {
    return opened->Break(OneLine(PQerrorMessage(raw)));
  }
  PQsetNoticeProcessor(
      raw, [](void*, const char*) {}, nullptr);  // They would go to the log as plain text.
  return opened;
}

absl::Status PostgresConnection::Each(std::string_view sql, Arguments arguments, OnRow on_row) {
  PGconn* raw = connection_.get();
  const Parameters given(arguments);
  const int count = static_cast<int>(arguments.size());
  auto statement = prepared_.find(sql);
  if (statement == prepared_.end()) {
    const std::string name = fmt::format("s{}", prepared_.size());
    const std::string text(sql);
    NADIR_RETURN_IF_ERROR(
        Answer(PQsendPrepare(raw, name.c_str(), text.c_str(), count, given.types.data())).status());
    statement = prepared_.emplace(text, name).first;
  }
  NADIR_ASSIGN_OR_RETURN(
      const Result result,
      Answer(PQsendQueryPrepared(raw, statement->second.c_str(), count, given.values.data(),
                                 given.lengths.data(), given.formats.data(), kBinary)));
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    NADIR_RETURN_IF_ERROR(on_row(ResultRow(*result, row)));
  }
  return absl::OkStatus();
}

absl::Status PostgresConnection::Script(const std::string& sql) {
  return Answer(PQsendQuery(connection_.get(), sql.c_str())).status();
}

bool PostgresConnection::Reset() {
  if (broken_) return false;
  return PQtransactionStatus(connection_.get()) == PQTRANS_IDLE || Script("ROLLBACK").ok();
}

bool PostgresConnection::StillOpen() {
  pollfd request{.fd = PQsocket(connection_.get()), .events = POLLIN};
  return poll(&request, 1, 0) == 0;  // Unasked, the database has little to say but farewell.
}

std::string PostgresConnection::Description() const {
  const PGconn* raw = connection_.get();
  return fmt::format("{}@{}:{}/{}", PQuser(raw), PQhost(raw), PQport(raw), PQdb(raw));
}

absl::StatusOr<PostgresConnection::Result> PostgresConnection::Answer(int sent) {
  worth_repeating_ = false;
  if (sent == 0) return Break(OneLine(PQerrorMessage(connection_.get())));
  Result last(nullptr, PQclear);
  absl::Status status;
  while (true) {
    NADIR_RETURN_IF_ERROR(AwaitResult());
    Result next(PQgetResult(connection_.get()), PQclear);
    if (next == nullptr) break;
    if (PQresultStatus(next.get()) == PGRES_FATAL_ERROR) status.Update(Refusal(*next));
    if (broken_) return status;
    last = std::move(next);
  }
  NADIR_RETURN_IF_ERROR(status);
  return last;
}

absl::Status PostgresConnection::AwaitResult() {
  PGconn* raw = connection_.get();
  while (true) {
    const int unsent = PQflush(raw);
    if (unsent == 0 && PQisBusy(raw) == 0) return absl::OkStatus();
    pollfd request{.fd = PQsocket(raw), .events = int16_t(POLLIN | (unsent == 1 ? POLLOUT : 0))};
    if (unsent < 0 || request.fd < 0) break;
    if (poll(&request, 1, static_cast<int>(absl::ToInt64Milliseconds(kPatience))) == 0) {
      absl::Status lost = Break(fmt::format("no answer in {}", absl::FormatDuration(kPatience)));
      worth_repeating_ = false;
      return lost;
    }
    if (PQconsumeInput(raw) == 0) break;
  }
  return Break(OneLine(PQerrorMessage(raw)));
}

// By the classes of SQLSTATE. An error's detail is left out, since it may quote a user's data.
absl::Status PostgresConnection::Refusal(const PGresult& result) {
  const std::string_view state = Field(result, PG_DIAG_SQLSTATE);
  const std::string_view message = Field(result, PG_DIAG_MESSAGE_PRIMARY);
  if (state.empty()) return Break(OneLine(PQresultErrorMessage(&result)));
  if (state == "53100") {
    return absl::ResourceExhaustedError(
        "the database's disk is full; delete jobs or datasets, or free some room on it");
  }
  const bool is_standby = state == "25006";  // Since a failover. Another host may be the primary.
  if (is_standby || Field(result, PG_DIAG_SEVERITY_NONLOCALIZED) != "ERROR") return Break(message);
  worth_repeating_ = state.starts_with("40");
  const bool passes = worth_repeating_ || state.starts_with("53") || state.starts_with("55") ||
                      state.starts_with("57");
  return {passes ? absl::StatusCode::kUnavailable : absl::StatusCode::kInternal,
          fmt::format("the database says: {}", message)};
}

absl::Status PostgresConnection::Break(std::string_view reason) {
  broken_ = true;
  worth_repeating_ = true;
  return absl::UnavailableError(fmt::format("the database is out of reach: {}", reason));
}

}  // namespace nadir
