#include "client/io/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace nadir::io {

size_t WorkerCount(size_t tasks) {
  // More threads than this only wait for memory.
  constexpr size_t kMaxWorkers = 8;
  cpu_set_t cores;
  if (tasks <= 1 || sched_getaffinity(0, sizeof(cores), &cores) != 0) return 1;
  return std::min({tasks, kMaxWorkers, static_cast<size_t>(CPU_COUNT(&cores))});
}

absl::Status RunTasks(size_t tasks, absl::FunctionRef<absl::Status(size_t, size_t)> run) {
  std::vector<absl::Status> results(tasks);
  std::atomic<size_t> next = 0;
  const auto work = [&](size_t worker) {
    for (size_t task = next++; task < tasks; task = next++) {
      results[task] = run(task, worker);
      if (!results[task].ok()) next = tasks;
    }
  };
  std::vector<std::future<void>> others;
  for (size_t worker = WorkerCount(tasks) - 1; worker > 0; --worker) {
    others.push_back(std::async(work, worker));
  }
  work(0);
  for (auto& other : others) other.get();
  absl::Status first;
  for (const absl::Status& result : results) first.Update(result);
  return first;
}

}  // namespace nadir::io
