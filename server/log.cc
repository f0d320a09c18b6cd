#include "server/log.h"

#include <absl/time/clock.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <nlohmann/json.hpp>

namespace nadir {
namespace {

std::atomic<LogLevel> least_logged = LogLevel::kNone;
std::mutex observer_mutex;
std::function<void(std::string_view, LogFields)> log_observer;  // Guarded by observer_mutex.

void WriteEvent(LogLevel level, const char* level_name, const char* event, LogFields fields) {
  if (const std::lock_guard lock(observer_mutex); log_observer) log_observer(event, fields);
  if (level < least_logged) return;
  nlohmann::ordered_json line;
  line["time"] = absl::FormatTime("%FT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  line["level"] = level_name;
  line["event"] = event;
  for (const LogField& field : fields) {
    std::visit([&](const auto& value) { line[field.key] = value; }, field.value);
  }
  // In ASCII, so that no user's text can steer the terminal that shows the log.
  const std::string text =
      line.dump(-1, ' ', /*ensure_ascii=*/true, nlohmann::json::error_handler_t::replace) + '\n';
  std::fputs(text.c_str(), stderr);
}

}  // namespace

void SetLogLevel(LogLevel least) { least_logged = least; }

void SetLogObserver(std::function<void(std::string_view, LogFields)> observer) {
  const std::lock_guard lock(observer_mutex);
  log_observer = std::move(observer);
}

void LogInfo(const char* event, LogFields fields) {
  WriteEvent(LogLevel::kInfo, "info", event, fields);
}

void LogWarning(const char* event, LogFields fields) {
  WriteEvent(LogLevel::kWarning, "warning", event, fields);
}

void LogError(const char* event, LogFields fields) {
  WriteEvent(LogLevel::kError, "error", event, fields);
}

}  // namespace nadir
