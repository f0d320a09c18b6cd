// Something that solves one job at a time.
#pragma once

#include <absl/status/statusor.h>

#include <chrono>
#include <filesystem>
#include <memory>

#include "server/solver.h"
#include "server/store/shelf.h"
#include "server/workers/messages.pb.h"

namespace nadir {

using workers::Order;
using workers::Report;

// How often a running job gets its orders and gives its progress.
inline constexpr std::chrono::milliseconds kTick{50};

// One thread at a time. Destroying a worker ends its job.
class Worker {
 public:
  virtual ~Worker() = default;

  // Passes on the order. Returns as soon as the job is done, and otherwise after about a tick. An
  // error means that the worker died, or if UNAVAILABLE that it could not be started. It comes back
  // for the next assignment.
  virtual absl::StatusOr<Report> Exchange(const Order& order) = 0;
  // Ends the job by force. False if this kind of worker cannot.
  virtual bool Kill() = 0;
};

// Turns a model that was stopped on request into one that its time limit stopped.
void MarkTimeLimit(Model& model);
absl::StatusOr<workers::SavedModel> Save(Shelf& shelf, const std::string& name, Model model);

std::unique_ptr<Worker> MakeThreadWorker(Solver solver, Shelf& shelf);

// Runs this program again as `PROGRAM kWorkerFlag FOLDER`, which must call ServeAsWorker. The child
// lasts from job to job.
inline constexpr const char* kWorkerFlag = "--serve-as-worker";
std::unique_ptr<Worker> MakeProcessWorker(const std::filesystem::path& folder);

// Follows the orders on standard input with a thread worker, and exits once the server is gone.
[[noreturn]] void ServeAsWorker(Solver solver, const std::filesystem::path& folder);

}  // namespace nadir
