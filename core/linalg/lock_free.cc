#include "core/linalg/lock_free.h"

#include <algorithm>
#include <future>
#include <vector>

#include "core/linalg/interrupt.h"

namespace nadir {

// On threads of its own rather than oneTBB's: they are sure to run at the same time.
void LockFreePass(int threads, int64_t count, double work,
                  absl::FunctionRef<void(int, Range)> task) {
  constexpr double kWorkPerPiece = 2e4;
  const int64_t length =
      std::max<int64_t>(1, count / (1 + static_cast<int64_t>(work / kWorkPerPiece)));
  std::atomic<int64_t> next = 0;
  const auto* should_stop = InterruptScope::Current();
  const auto take_pieces = [&](int thread) {
    const InterruptScope scope(should_stop);
    while (true) {
      const int64_t begin = next.fetch_add(length, std::memory_order_relaxed);
      if (begin >= count) return;
      CheckInterrupt();
      task(thread, {begin, std::min(count, begin + length)});
    }
  };
  std::vector<std::future<void>> others;  // Each waits for its thread when destroyed.
  for (int thread = 1; thread < threads; ++thread) {
    others.push_back(std::async(std::launch::async, [&, thread] {
      SetThreads(1);
      take_pieces(thread);
    }));
  }
  take_pieces(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace nadir
