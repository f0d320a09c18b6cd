#include "core/linalg/parallel.h"

#include <tbb/info.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cfenv>
#include <exception>
#include <mutex>
#include <optional>
#include <utility>

#include "core/linalg/interrupt.h"
#include "core/linalg/side_by_side.h"

namespace nadir {
namespace {

thread_local int allowed_threads = 0;  // 0 for all processors.
thread_local bool is_in_part = false;

int Threads() { return allowed_threads > 0 ? allowed_threads : Processors(); }

}  // namespace

void SetThreads(int threads) { allowed_threads = std::clamp(threads, 1, Processors()); }

int Processors() {
  static const int kProcessors = tbb::info::default_concurrency();
  return kProcessors;
}

int PartsFor(double work) {
  constexpr double kWorkPerThread = 5e4;
  if (work < 2 * kWorkPerThread || is_in_part) return 1;
  return static_cast<int>(std::min<double>(Threads(), work / kWorkPerThread));
}

void ForEachPart(int parts, absl::FunctionRef<void(int)> task) {
  if (parts == 1) return task(0);
  thread_local std::optional<tbb::task_arena> arena;
  if (!arena || arena->max_concurrency() != Threads()) arena.emplace(Threads());
  const auto* should_stop = InterruptScope::Current();
  // An arena would impose the floating-point mode of its first caller on all later ones.
  femode_t mode;
  fegetmode(&mode);
  std::mutex failing;
  std::exception_ptr failure;
  int failed_part = parts;
  const auto run = [&](int part) {
    const InterruptScope scope(should_stop);
    const bool was_in_part = std::exchange(is_in_part, true);
    femode_t own_mode;
    fegetmode(&own_mode);
    fesetmode(&mode);
    try {
      task(part);
    } catch (...) {
      const std::lock_guard lock(failing);
      if (part < failed_part) failure = std::current_exception();
      failed_part = std::min(failed_part, part);
    }
    fesetmode(&own_mode);
    is_in_part = was_in_part;
  };
  arena->execute([&] { RunSideBySide(parts, run); });
  if (failure) std::rethrow_exception(failure);
}

Range PartOf(int64_t count, int part, int parts) {
  const auto cut = [&](int at) { return std::min(count, (count * at / parts + 7) / 8 * 8); };
  return {cut(part), cut(part + 1)};
}

void ForEachRange(int64_t count, double work, absl::FunctionRef<void(Range)> task) {
  const int parts = PartsFor(work);
  ForEachPart(parts, [&](int part) {
    if (const Range range = PartOf(count, part, parts); range.size() > 0) task(range);
  });
}

}  // namespace nadir
