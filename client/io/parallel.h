// Sharing independent tasks among the cores.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <cstddef>

namespace nadir::io {

// How many threads RunTasks uses at most.
size_t WorkerCount(size_t tasks);

// Calls run(task, worker) for each task, with worker < WorkerCount(tasks) the same for calls on one
// thread. Stops early at an error, and returns that of the lowest task.
absl::Status RunTasks(size_t tasks, absl::FunctionRef<absl::Status(size_t, size_t)> run);

}  // namespace nadir::io
