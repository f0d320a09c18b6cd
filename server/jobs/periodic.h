#pragma once

#include <absl/time/time.h>

#include <condition_variable>
#include <functional>
#include <mutex>
#include <stop_token>
#include <thread>

namespace nadir {

// False if a stop was requested before the time was up.
inline bool Pause(absl::Duration time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, absl::ToChronoNanoseconds(time),
                                         [] { return false; });
  return !stop.stop_requested();
}

// A thread that runs `step` after each pause, until it is destroyed.
inline std::jthread Periodically(absl::Duration pause,
                                 std::function<void(const std::stop_token&)> step) {
  return std::jthread([pause, step = std::move(step)](const std::stop_token& stop) {
    while (Pause(pause, stop)) step(stop);
  });
}

}  // namespace nadir
