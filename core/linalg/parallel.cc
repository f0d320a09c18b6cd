#include "core/linalg/parallel.h"

#include <omp.h>

#include <algorithm>
#include <exception>
#include <vector>

#include "core/linalg/interrupt.h"

namespace nadir {

void SetThreads(int threads) { omp_set_num_threads(std::max(threads, 1)); }

int Processors() { return omp_get_num_procs(); }

int PartsFor(double work) {
  constexpr double kWorkPerThread = 5e4;
  if (work < 2 * kWorkPerThread || omp_in_parallel() != 0) return 1;
  return static_cast<int>(std::min<double>(omp_get_max_threads(), work / kWorkPerThread));
}

void ForEachPart(int parts, absl::FunctionRef<void(int)> task) {
  if (parts == 1) return task(0);
  std::vector<std::exception_ptr> failures(parts);
  const auto* should_stop = InterruptScope::Current();
  // The whole team runs, since OpenMP ends the threads that a smaller team leaves out.
#pragma omp parallel for schedule(static, 1)
  for (int part = 0; part < parts; ++part) {
    try {
      const InterruptScope scope(should_stop);
      task(part);
    } catch (...) {
      failures[part] = std::current_exception();
    }
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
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
