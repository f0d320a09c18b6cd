// What each turn in the life of a job does to its record.
//
//   queued -> running -> succeeded | failed | cancelled
//   running -> queued, when the worker crashes, the server stops or the lease runs out
//   queued -> cancelled
#pragma once

#include <absl/status/statusor.h>

#include "server/jobs/feed.h"

namespace nadir {

// A job fails at this many crashes of its worker. Nothing else counts against it.
inline constexpr int kMostCrashes = 3;

// Progress is not committed as it comes, so its numbers are reserved ahead in blocks.
inline constexpr int64_t kSequenceBlock = 10'000;

// How an attempt ended.
struct AttemptOutcome {
  enum Kind {
    kEnded,        // With a model, or with an error that another attempt would repeat.
    kCrashed,      // The worker died.
    kInterrupted,  // Through no fault of the job's.
  };

  absl::StatusOr<v1::Summary> summary;
  Kind kind = kEnded;
  Item model;  // With a summary.
};

// Sets the state and adds its event, numbered after all that were reserved.
void Enter(JobRecord& record, v1::JobState state);

// Takes over the events of the running attempt, after which it must add no more.
void CloseEvents(JobRecord& record, const Events& events);

// Asks a running job to stop, and cancels a queued one.
void RequestCancel(JobRecord& record);

// Ends the running attempt.
void Settle(JobRecord& record, const AttemptOutcome& outcome);

}  // namespace nadir
