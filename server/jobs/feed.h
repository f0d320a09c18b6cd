// A job's events, for its watchers. Writers never wait for readers: old progress is thinned
// instead.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "server/store/job_store.h"

namespace nadir {

using Events = google::protobuf::RepeatedPtrField<v1::JobEvent>;

// Safe to use from many threads.
class Feed {
 public:
  using OnEvent = absl::FunctionRef<void(const v1::JobEvent&)>;
  using KeepGoing = absl::FunctionRef<absl::Status()>;

  // Takes over a record that has just been committed.
  void Show(const JobRecord& record);
  void AddProgress(const v1::Progress& progress);

  Events events() const;
  int64_t last_sequence() const;
  bool cancel_requested() const;

  // Passes on the events after `sequence` until the job is final, and returns the job. An error
  // from `keep_going`, which is asked several times a second, ends the wait.
  absl::StatusOr<v1::Job> Follow(int64_t sequence, OnEvent on_event, KeepGoing keep_going) const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  v1::Job job_;    // Guarded by mutex_.
  Events events_;  // Guarded by mutex_. Never empty after Show.
};

}  // namespace nadir
