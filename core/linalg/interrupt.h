// Stopping a long computation from within, without a flag in every signature.
#pragma once

#include <exception>
#include <functional>

namespace nadir {

// Thrown by CheckInterrupt. It never leaves the core.
struct Interrupted : std::exception {};

// While one lives, CheckInterrupt on this thread asks `should_stop`. Null allows no interruption.
class InterruptScope {
 public:
  using Condition = std::function<bool()>;

  explicit InterruptScope(const Condition* should_stop) : outer_(current) { current = should_stop; }
  ~InterruptScope() { current = outer_; }
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

  static const Condition* Current() { return current; }

 private:
  static inline thread_local const Condition* current = nullptr;
  const Condition* outer_;
};

// Loops that can outlast a pass over the data call this at least every few milliseconds.
inline void CheckInterrupt() {
  const auto* should_stop = InterruptScope::Current();
  if (should_stop != nullptr && (*should_stop)()) throw Interrupted();
}

}  // namespace nadir
