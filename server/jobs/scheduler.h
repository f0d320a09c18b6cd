// Gives queued jobs to workers, within the server's cores and memory, and deletes expired ones.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "server/jobs/run_attempt.h"
#include "server/resources.h"

namespace nadir {

struct WorkerStatus {
  std::string job;  // Empty while the worker is idle.
  std::string owner;
  int attempt = 0;
  int cores = 0;
  int64_t memory = 0;  // Estimated, in bytes.
  absl::Time since;
};

class Scheduler {
 public:
  struct Options {
    int workers = 1;
    // What the running jobs share.
    int cores = AvailableCores();
    int64_t memory = kUnlimited;
    RunOptions run;
    // Every fourth start goes to the job that has waited longest, if that is longer than this.
    absl::Duration overdue = absl::Minutes(1);
    // How long finished jobs and unused datasets are kept. Without it, for ever.
    std::optional<absl::Duration> retention;
  };
  using MakeWorker = absl::FunctionRef<std::unique_ptr<Worker>()>;

  Scheduler(JobStore& store, Shelf& shelf, JobQueue& queue, const Options& options);
  ~Scheduler() { Drain(); }

  // Starts a thread for each worker.
  void Start(MakeWorker make_worker);
  // Starts no more jobs, and asks the running ones for a checkpoint. Returns once each has ended
  // or, after RunOptions::drain, is back in the queue.
  void Drain();

  Admission& admission() { return admission_; }
  std::vector<WorkerStatus> Workers() const;

 private:
  struct Slot {
    std::unique_ptr<Worker> worker;
    // What it runs. Its thread changes them under mutex_.
    std::shared_ptr<Attempt> attempt;
    std::unique_ptr<Admission::Seat> seat;
    // A small result waits for the next claim, to share its commit. The thread's own.
    std::optional<EndedAttempt> ended;
  };

  void Serve(Slot& slot, const std::stop_token& stop);
  void Run(Slot& slot, const std::stop_token& stop);
  void FinishEnded(Slot& slot, const std::stop_token& stop);
  // False if there is no job that may start.
  absl::StatusOr<bool> Fill(Slot& slot);
  // Whether to take a task of another server's job.
  bool CanHelp() const;
  void Finish(Attempt& attempt, const AttemptOutcome& outcome, const std::stop_token& stop);
  void Expire(absl::Duration age, const std::stop_token& stop);

  const RunContext context_;
  const Options options_;
  Admission admission_;
  std::atomic<int> starts_by_priority_ = 0;  // In a row.
  mutable std::mutex mutex_;
  std::vector<Slot> slots_;
  std::vector<std::jthread> threads_;
};

}  // namespace nadir
