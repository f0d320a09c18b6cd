// A job's events, for its watchers. Writers never wait for readers: old progress is thinned
// instead.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "server/store/job_store.h"

namespace nadir {

using Events = google::protobuf::RepeatedPtrField<v1::JobEvent>;

// Safe to use from many threads.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  using OnEvent = absl::FunctionRef<void(const v1::JobEvent&)>;
  using KeepGoing = absl::FunctionRef<absl::Status()>;

  // Takes over a committed record, unless it has seen a later one.
  void Show(const JobRecord& record);
  // Has no effect unless that attempt is running.
  void AddProgress(int attempt, const v1::Progress& progress);
  // For a job that another server finished and deleted before this one saw its end.
  void Abandon(absl::Status reason);

  // The final event carries the job.
  Events events() const;
  int64_t last_sequence() const;
  bool cancel_requested() const;
  // An error once the feed is abandoned. No event follows it.
  absl::Status status() const;

  // Calls `on_change` after each change, from any thread, until the handle is destroyed. It must be
  // quick, and neither use the feed nor wait for a thread that does.
  std::shared_ptr<void> Subscribe(std::function<void()> on_change) const;
  // Passes on the events after `sequence` until the job is final, and returns the job. An error
  // from `keep_going`, which is asked several times a second, ends the wait.
  absl::StatusOr<v1::Job> Follow(int64_t sequence, OnEvent on_event, KeepGoing keep_going) const;

 private:
  void Changed();  // Needs mutex_.

  mutable std::mutex mutex_;  // Guards the rest.
  mutable std::condition_variable changed_;
  mutable std::list<std::function<void()>> subscribers_;
  int64_t revision_ = -1;
  v1::Job job_;
  Events events_;  // Never empty after Show.
  absl::Status status_;
};

// The feeds that anyone holds, by job. Safe to use from many threads.
class Feeds {
 public:
  std::shared_ptr<Feed> Open(const std::string& job);
  // Null if nobody holds it.
  std::shared_ptr<Feed> Find(const std::string& job) const;
  std::map<std::string, std::shared_ptr<Feed>> All() const;

 private:
  mutable std::mutex mutex_;  // Guards the rest.
  std::map<std::string, std::weak_ptr<Feed>> feeds_;
  size_t prune_at_ = 0;
};

}  // namespace nadir
