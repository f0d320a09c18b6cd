#include "client/io/parallel.h"

#include <tbb/info.h>

#include <algorithm>
#include <atomic>
#include <vector>

#include "core/linalg/side_by_side.h"

namespace nadir::io {

size_t WorkerCount(size_t tasks) {
  // More threads than this only wait for memory.
  constexpr size_t kMaxWorkers = 8;
  if (tasks <= 1) return 1;
  return std::min({tasks, kMaxWorkers, static_cast<size_t>(tbb::info::default_concurrency())});
}

absl::Status RunTasks(size_t tasks, absl::FunctionRef<absl::Status(size_t, size_t)> run) {
  std::vector<absl::Status> results(tasks);
  // Tasks are taken in order, so that the first error in the file is always among those found.
  std::atomic<size_t> next = 0;
  RunSideBySide(WorkerCount(tasks), [&](size_t worker) {
    for (size_t task = next++; task < tasks; task = next++) {
      results[task] = run(task, worker);
      if (!results[task].ok()) next = tasks;
    }
  });
  absl::Status first;
  for (const absl::Status& result : results) first.Update(result);
  return first;
}

}  // namespace nadir::io
