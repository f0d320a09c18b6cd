#include "server/jobs/fold_spreader.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <set>

#include "core/api/fold_board.h"
#include "core/types/status.h"
#include "proto/translate.h"
#include "proto/wire.h"
#include "server/jobs/job_life.h"
#include "server/log.h"

namespace nadir {
namespace {

// Between updates, which should take a tenth of the time at most.
constexpr absl::Duration kLeastPause = absl::Milliseconds(200);
constexpr absl::Duration kMostPause = absl::Seconds(1);

// An earlier attempt may have rounded its way to other lambdas, on another machine.
bool Matches(const JobRecord& task, const workers::FoldOffer& offer) {
  return std::ranges::equal(task.fold().lambdas(), offer.lambdas()) &&
         task.job().spec().SerializeAsString() == offer.spec().SerializeAsString();
}

}  // namespace

void FoldSpreader::Note(const workers::Report& report) {
  if (!report.has_folds()) return;
  offer_ = report.folds();
  offer_.mutable_spec()->mutable_solver()->clear_time_limit();  // Tasks end with their job.
  auto& results = *news_.mutable_results();
  for (auto result = results.begin(); result != results.end();) {
    const bool wanted = std::ranges::count(offer_.wanted(), result->first) > 0;
    result = wanted ? std::next(result) : results.erase(result);
  }
}

void FoldSpreader::Fill(workers::Order& order) {
  if (offer_.wanted().empty() && !has_tasks_) return;
  if (const absl::Time start = absl::Now(); start >= due_) {
    const absl::Status status = Update();
    if (!status.ok() && !absl::IsAborted(status)) LogWarning("store_failed", {{"error", status}});
    due_ = absl::Now() + std::clamp(10 * (absl::Now() - start), kLeastPause, kMostPause);
  }
  *order.mutable_folds() = news_;  // Again and again, since a busy worker may miss an order.
}

// Leaves a task for each wanted fold. Finished ones stay too, for a later attempt of the job.
absl::Status FoldSpreader::Update() {
  const Fence fence{job_.job().id(), job_.job().attempts()};
  NADIR_ASSIGN_OR_RETURN(const std::vector<JobRecord> tasks, store_.ListTasks(fence.job));
  std::set<int64_t> missing(offer_.wanted().begin(), offer_.wanted().end());
  std::vector<std::string> needless;
  news_.clear_busy();
  for (const JobRecord& task : tasks) {
    const int64_t fold = task.fold().number();
    const v1::JobState state = task.job().state();
    const bool matches = Matches(task, offer_);
    if (!matches || missing.erase(fold) == 0) {
      if (!matches || !IsFinal(state)) needless.push_back(task.job().id());
    } else if (state == v1::JOB_STATE_RUNNING) {
      news_.add_busy(fold);
    } else if (state == v1::JOB_STATE_SUCCEEDED && !news_.results().contains(fold)) {
      NADIR_RETURN_IF_ERROR(Collect(task));
    }
  }
  std::vector<JobRecord> more;
  for (auto fold = missing.rbegin(); fold != missing.rend(); ++fold) more.push_back(NewTask(*fold));
  if (!needless.empty()) NADIR_RETURN_IF_ERROR(store_.DropTasks(fence, needless));
  has_tasks_ = !offer_.wanted().empty();
  return more.empty() ? absl::OkStatus() : store_.AddTasks(fence, more);
}

JobRecord FoldSpreader::NewTask(int64_t fold) const {
  JobRecord task;
  task.set_identity(std::to_string(fold));
  task.set_memory(job_.memory());
  task.mutable_fold()->set_number(fold);
  *task.mutable_fold()->mutable_lambdas() = offer_.lambdas();
  v1::Job& job = *task.mutable_job();
  job.set_id(RandomId(kIdDigits));
  job.set_priority(job_.job().priority());
  *job.mutable_spec() = offer_.spec();
  *job.mutable_created() = ToProto(absl::Now());
  Enter(task, v1::JOB_STATE_QUEUED);
  return task;
}

absl::Status FoldSpreader::Collect(const JobRecord& task) {
  const int64_t fold = task.fold().number();
  NADIR_ASSIGN_OR_RETURN(const Item item, store_.GetItem(task.model()));
  NADIR_ASSIGN_OR_RETURN(const std::shared_ptr<Model> model, shelf_.LoadModel(item));
  const std::vector<double> numbers = FoldNumbers(model->state, fold);
  (*news_.mutable_results())[fold].mutable_numbers()->Assign(numbers.begin(), numbers.end());
  LogInfo("fold_received", {{"job", job_.job().id()}, {"fold", fold + 1}});
  return absl::OkStatus();
}

}  // namespace nadir
