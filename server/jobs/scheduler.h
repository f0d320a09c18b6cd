// Gives queued jobs to workers, shares out the cores, and enforces cancellations and time limits.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <thread>
#include <vector>

#include "server/jobs/job_queue.h"
#include "server/resources.h"
#include "server/store/shelf.h"
#include "server/workers/worker.h"

namespace nadir {

class Scheduler {
 public:
  struct Options {
    int workers = 1;
    int cores = AvailableCores();  // Shared among the running jobs.
    std::function<std::unique_ptr<Worker>()> make_worker;
    Log log;
  };

  // Starts at once, with a thread for each worker.
  Scheduler(JobStore& store, Shelf& shelf, JobQueue& queue, const Options& options);
  // Ends the running jobs, and leaves them for JobQueue::Recover.
  ~Scheduler();

 private:
  void Serve(Worker& worker, const std::stop_token& stop);
  Outcome Run(Worker& worker, Attempt& attempt, const std::stop_token& stop);
  void Finish(const Attempt& attempt, const Outcome& outcome, const std::stop_token& stop);
  void PauseAfter(const absl::Status& fault, const std::stop_token& stop);
  void SetBusy(const Worker& worker, bool busy);
  int ShareOfCores(const Worker& worker);

  JobStore& store_;
  Shelf& shelf_;
  JobQueue& queue_;
  const int cores_;
  const Log log_;
  std::mutex mutex_;
  std::set<const Worker*> busy_;       // Guarded by mutex_.
  std::vector<std::jthread> threads_;  // Last, so that they are joined first.
};

}  // namespace nadir
