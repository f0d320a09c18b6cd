// Offers the folds that a job's worker has not begun to other servers, as tasks in the store, and
// brings their results back. See core/api/fold_board.h.
#pragma once

#include <absl/time/time.h>

#include "server/store/job_store.h"
#include "server/store/shelf.h"
#include "server/workers/messages.pb.h"

namespace nadir {

// For the thread that runs the attempt. The job needs none of this, so a fault only pauses it.
class FoldSpreader {
 public:
  FoldSpreader(JobStore& store, Shelf& shelf, const JobRecord& job)
      : store_(store), shelf_(shelf), job_(job) {}

  void Note(const workers::Report& report);
  // Asks the store a few times a second at most, and never unless folds have been wanted.
  void Fill(workers::Order& order);

 private:
  absl::Status Update();
  JobRecord NewTask(int64_t fold) const;
  absl::Status Collect(const JobRecord& task);

  JobStore& store_;
  Shelf& shelf_;
  const JobRecord& job_;
  workers::FoldOffer offer_;
  workers::FoldNews news_;
  bool has_tasks_ = false;
  absl::Time due_ = absl::InfinitePast();
};

}  // namespace nadir
