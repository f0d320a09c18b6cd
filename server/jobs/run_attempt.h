// One attempt on one worker: its orders, its progress and checkpoints, and when it is stopped.
#pragma once

#include <absl/time/time.h>

#include <stop_token>

#include "server/jobs/admission.h"
#include "server/jobs/job_queue.h"
#include "server/store/shelf.h"
#include "server/workers/worker.h"

namespace nadir {

struct RunOptions {
  // The least time between checkpoints. With an infinite one there are none.
  absl::Duration checkpoint_every = absl::Seconds(10);
  // How long a job may still run once the server is stopping.
  absl::Duration drain = absl::Seconds(5);
  // On a shared store, a cross-validation whose first path takes so long offers its folds.
  absl::Duration spread_after = absl::Milliseconds(500);
};

struct RunContext {
  JobStore& store;
  Shelf& shelf;
  JobQueue& queue;
  RunOptions options;
};

// Returns once the worker is free again. Of the attempt's files it leaves only those that the store
// or the outcome refers to.
AttemptOutcome RunAttempt(const RunContext& context, Worker& worker, Attempt& attempt,
                          const Admission::Seat& seat, const std::stop_token& stopping);

}  // namespace nadir
