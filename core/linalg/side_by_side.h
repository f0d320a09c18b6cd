// The one place that starts parallel tasks, for the solvers and the file readers.
#pragma once

#include <tbb/parallel_for.h>

#include <thread>
#include <vector>

namespace nadir {

// Runs task(0), ..., task(count - 1). The caller takes any that no other thread has begun, so on a
// busy machine it never waits for a thread that is not running.
template <class Number, class Task>
void RunSideBySide(Number count, const Task& task) {
#ifdef __SANITIZE_THREAD__
  // The sanitizer cannot follow oneTBB, and silencing that would silence the tasks' races too.
  std::vector<std::jthread> threads;
  for (Number k = 1; k < count; ++k) threads.emplace_back(task, k);
  if (count > 0) task(Number{0});
#else
  tbb::parallel_for(Number{0}, count, task, tbb::simple_partitioner());
#endif
}

}  // namespace nadir
