// One server's view of the jobs in a store. Every change of state is committed, with its event,
// before anyone sees it.
#pragma once

#include <absl/status/statusor.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "server/jobs/feed.h"
#include "server/jobs/job_life.h"
#include "server/store/job_store.h"

namespace nadir {

// One run of a job. Its lease is renewed for as long as it is held.
struct Attempt {
  ClaimedJob claim;
  std::shared_ptr<Feed> feed;
  std::atomic<int64_t> reserved_sequence = 0;
  std::atomic<bool> lost = false;  // The lease ran out, and the job has gone on without it.

  const v1::Job& job() const { return claim.record.job(); }
  Fence fence() const { return {job().id(), job().attempts()}; }
};

struct EndedAttempt {
  std::shared_ptr<Attempt> attempt;
  AttemptOutcome outcome;
};

// Safe to use from many threads.
class JobQueue {
 public:
  struct Options {
    // Other servers use the store too, so it is polled for what they do.
    bool shared = false;
    absl::Duration lease = absl::Seconds(30);
    // The pause between beats, which must be well within the lease.
    absl::Duration beat = absl::Seconds(10);
    // The least time between the beats that write. It too must be well within the lease.
    absl::Duration write_every = absl::ZeroDuration();
  };

  explicit JobQueue(JobStore& store) : JobQueue(store, Options()) {}
  JobQueue(JobStore& store, Options options);

  bool shared() const { return options_.shared; }

  // Puts back the running jobs whose server has gone. Unless the store is shared, that is all of
  // them, so call it first.
  absl::Status Recover();
  // Renews the leases, and stores the progress. On a shared store it also recovers jobs and brings
  // feeds up to date. A thread of the queue's own calls it, and no two may at once.
  void Beat();

  // As JobStore::AddJob.
  absl::StatusOr<JobRecord> Add(JobRecord record, const std::string& warm_start,
                                const NewDataset* own_dataset, const Quota& quota = {});
  absl::StatusOr<v1::Job> Cancel(const std::string& owner, const std::string& id);
  // The feed stays current while it is held, whichever server runs the job.
  absl::StatusOr<std::shared_ptr<const Feed>> Watch(const std::string& owner,
                                                    const std::string& id);

  // Null if there is no job to start. If `ended` is given, the same commit finishes it, unless the
  // result is an error.
  absl::StatusOr<std::shared_ptr<Attempt>> Claim(const ClaimRequest& request,
                                                 const EndedAttempt* ended = nullptr);
  // Rises whenever a claim may have become worth trying.
  int64_t chances() const { return chances_; }
  // Returns once chances() is past `seen` and it is this thread's turn, or on a stop.
  void AwaitChance(int64_t seen, const std::stop_token& stop);
  void WakeOne();

  // For the thread that runs the attempt. Once the lease is lost, the writes are ABORTED.
  void AddProgress(Attempt& attempt, const v1::Progress& progress);
  absl::Status AddCheckpoint(Attempt& attempt, const Item& item, const v1::Summary& summary);
  absl::Status Finish(Attempt& attempt, const AttemptOutcome& outcome);

 private:
  // A fenced write that leaves the attempt running.
  absl::Status Renew(Attempt& attempt, JobStore::Change change, const Item* item = nullptr);
  void TendLeases();
  std::vector<std::shared_ptr<Attempt>> HeldAttempts();
  void Announce(const JobRecord& record);

  JobStore& store_;
  const Options options_;
  Feeds feeds_;
  // The beat's own.
  std::chrono::steady_clock::time_point write_after_;
  std::chrono::steady_clock::time_point recover_after_;

  std::mutex mutex_;
  std::condition_variable_any chance_;
  std::atomic<int64_t> chances_ = 0;              // Rises under mutex_.
  std::vector<std::weak_ptr<Attempt>> attempts_;  // Guarded by mutex_.

  std::jthread heart_;  // Last, so that it is joined first.
};

}  // namespace nadir
