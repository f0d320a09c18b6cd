// The life of a job. Every change of state is committed, with its event, before anyone sees it.
//
//   queued -> running -> succeeded | failed | cancelled
//   running -> queued, when the worker crashes or the server stops
//   queued -> cancelled
#pragma once

#include <absl/status/statusor.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "server/jobs/feed.h"
#include "server/store/job_store.h"

namespace nadir {

// Takes a line for the server's log.
using Log = std::function<void(const std::string&)>;

// One run of a job, held by the thread that claimed it.
struct Attempt {
  JobRecord record;
  std::shared_ptr<Feed> feed;
};

struct Outcome {
  absl::StatusOr<v1::Summary> summary;
  bool crashed = false;  // The worker died, so another attempt may do better.
};

// Safe to use from many threads.
class JobQueue {
 public:
  static constexpr int kMostCrashes = 3;

  JobQueue(JobStore& store, Log log) : store_(store), log_(std::move(log)) {}

  // Puts back the jobs that were running when the last server stopped. Call first.
  absl::Status Recover();

  // As JobStore::AddJob.
  absl::StatusOr<JobRecord> Add(JobRecord record, const std::string& warm_start,
                                const v1::Dataset* own_dataset);
  absl::StatusOr<v1::Job> Cancel(const std::string& id);
  absl::StatusOr<std::shared_ptr<const Feed>> Watch(const std::string& id);

  // Waits for a job and marks it as running. CANCELLED once a stop is requested.
  absl::StatusOr<Attempt> Claim(const std::stop_token& stop);
  void AddProgress(Attempt& attempt, const v1::Progress& progress);
  absl::Status Finish(const Attempt& attempt, const Outcome& outcome);

 private:
  // These need mutex_.
  void Enter(JobRecord& record, v1::JobState state) const;
  absl::StatusOr<JobRecord> Update(const std::string& id, JobStore::Change change);
  void Announce(const JobRecord& record);
  std::shared_ptr<Feed> FindFeed(const std::string& id) const;
  std::shared_ptr<Feed> OpenFeed(const JobRecord& record);

  JobStore& store_;
  const Log log_;
  std::mutex mutex_;  // Held from each commit until its feed shows it.
  std::condition_variable_any job_queued_;
  // Of the unfinished jobs that have run or been watched. Guarded by mutex_.
  std::map<std::string, std::shared_ptr<Feed>> feeds_;
};

}  // namespace nadir
