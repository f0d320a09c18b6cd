// The parts of a server that its metrics and status page read.
#pragma once

#include <atomic>
#include <map>

#include "proto/job.h"
#include "server/jobs/scheduler.h"

namespace nadir {

struct Observed {
  JobStore& store;
  Shelf& shelf;
  JobQueue& queue;
  Scheduler& scheduler;
  int cores;
  const std::atomic<bool>& stopping;
};

inline std::map<JobState, int64_t> JobsByState(const Usage& usage) {
  return {{JobState::kQueued, usage.queued},
          {JobState::kRunning, usage.running},
          {JobState::kSucceeded, usage.succeeded},
          {JobState::kFailed, usage.failed},
          {JobState::kCancelled, usage.cancelled}};
}

}  // namespace nadir
