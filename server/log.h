// The server's log: one JSON object a line, on standard error.
//
//   LogInfo("job_finished", {{"job", id}, {"attempt", 2}, {"seconds", 1.5}});
//   {"time":"2026-01-04T13:54:28.120Z","level":"info","event":"job_finished","job":"9c1f",...}
//
// An event's name is a constant, and whatever varies goes in a field, where any bytes are safe.
// Never pass a secret. Safe to use from many threads; a log that cannot be written stops nothing.
#pragma once

#include <absl/status/status.h>

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>

namespace nadir {

enum class LogLevel { kInfo, kWarning, kError, kNone };

struct LogField {
  LogField(const char* key, std::string_view text) : key(key), value(std::string(text)) {}
  LogField(const char* key, const absl::Status& status) : key(key), value(status.ToString()) {}
  LogField(const char* key, std::integral auto count) : key(key), value(int64_t(count)) {}
  LogField(const char* key, double number) : key(key), value(number) {}

  const char* key;
  std::variant<std::string, int64_t, double> value;
};
using LogFields = std::initializer_list<LogField>;

// The least level that is written. It starts as kNone, so an embedded server is silent.
void SetLogLevel(LogLevel least);

// The one observer sees every event, whatever the level, and must not log. Null removes it.
void SetLogObserver(std::function<void(std::string_view event, LogFields fields)> observer);

void LogInfo(const char* event, LogFields fields = {});     // The server did its work.
void LogWarning(const char* event, LogFields fields = {});  // It met a fault, and went on.
void LogError(const char* event, LogFields fields = {});    // It needs its operator.

}  // namespace nadir
