// Solving on a thread, in the embedded server and inside each worker process.
#include <absl/time/clock.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <new>
#include <optional>
#include <thread>

#include "core/types/status.h"
#include "proto/model_file.h"
#include "proto/translate.h"
#include "server/workers/answer.h"
#include "server/workers/checkpoint_timer.h"
#include "server/workers/fold_desk.h"
#include "server/workers/worker.h"

namespace nadir {
namespace {

using workers::Assignment;
using workers::SavedModel;

class ThreadWorker final : public Worker {
 public:
  ThreadWorker(Solver solver, Shelf& shelf) : solver_(solver), shelf_(shelf) {}

  ~ThreadWorker() override {
    const std::lock_guard lock(mutex_);
    stop_ = Order::CANCEL;
    closing_ = true;
    assigned_.notify_one();
  }

  absl::StatusOr<Report> Exchange(const Order& order) override {
    stop_ = order.stop();
    cores_ = order.cores();
    if (order.has_assignment()) Assign(order.assignment());
    if (order.has_folds()) folds_->Receive(order.folds());
    std::unique_lock lock(mutex_);
    if (std::exchange(reported_checkpoint_, false)) timer_.End(absl::Now());
    if (order.checkpoint_now()) timer_.Hurry();
    checkpoint_due_ = timer_.Due(absl::Now());
    news_.wait_for(lock, kTick, [&] { return phase_ == Report::DONE || report_.has_checkpoint(); });
    Report report = std::exchange(report_, {});
    report.set_phase(phase_);
    report.set_saving_checkpoint(saving_checkpoint_);
    reported_checkpoint_ = report.has_checkpoint();
    if (progress_) *report.mutable_progress() = ToProto(*progress_);
    progress_.reset();
    folds_->AddTo(report);
    return report;
  }

  bool Kill() override { return false; }

 private:
  void Assign(const Assignment& assignment) {
    {
      const std::lock_guard lock(mutex_);
      phase_ = Report::LOADING;
      next_ = assignment;
      folds_ = std::make_unique<FoldDesk>(assignment);
      timer_ = CheckpointTimer(absl::Seconds(assignment.checkpoint_seconds()), absl::Now());
      reported_checkpoint_ = false;
      checkpoint_due_ = false;
    }
    assigned_.notify_one();
  }

  // The thread lasts from job to job, since starting one costs as much as a small solve.
  void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      assigned_.wait(lock, [&] { return next_ || closing_; });
      if (!next_) return;
      assignment_ = *std::move(next_);
      next_.reset();
      checkpoints_ = 0;
      lock.unlock();
      absl::StatusOr<SavedModel> saved;
      try {
        saved = assignment_.has_question() ? Answer(assignment_, cores_, solver_, shelf_)
                                           : SolveAndSave();
      } catch (const std::bad_alloc&) {
        saved = absl::ResourceExhaustedError("the solve ran out of memory");
      }
      lock.lock();
      if (saved.ok()) {
        *report_.mutable_model() = *std::move(saved);
      } else {
        *report_.mutable_error() = ToProto(saved.status());
      }
      saving_checkpoint_ = false;
      phase_ = Report::DONE;
      news_.notify_one();
    }
  }

  absl::StatusOr<SavedModel> SolveAndSave() {
    NADIR_ASSIGN_OR_RETURN(const Dataset dataset, shelf_.LoadDataset(assignment_.dataset()));
    SolveHooks hooks = Hooks();
    Model warm_start;
    if (!assignment_.warm_start().name().empty()) {
      NADIR_ASSIGN_OR_RETURN(warm_start, ParseModel(assignment_.warm_start().content()));
      hooks.warm_start = &warm_start;
    }
    NADIR_ASSIGN_OR_RETURN(Model model, ResumeOrSolve(dataset, hooks));
    phase_ = Report::SAVING;
    model.job = assignment_.job();
    if (model.summary.status == SolveStatus::kCancelled && stop_ == Order::TIME_LIMIT) {
      MarkTimeLimit(model);
    }
    return Save(shelf_, assignment_.model(), std::move(model));
  }

  // A checkpoint that cannot be used costs the job only time.
  absl::StatusOr<Model> ResumeOrSolve(const Dataset& dataset, SolveHooks hooks) {
    const Spec spec = FromProto(assignment_.spec());
    std::shared_ptr<Model> checkpoint;
    if (!assignment_.checkpoint().name().empty()) {
      checkpoint = shelf_.LoadModel(assignment_.checkpoint()).value_or(nullptr);
    }
    phase_ = Report::SOLVING;
    hooks.resume = checkpoint.get();
    absl::StatusOr<Model> model = solver_.solve(spec, dataset, hooks);
    if (model.ok() || checkpoint == nullptr) return model;
    hooks.resume = nullptr;
    return solver_.solve(spec, dataset, hooks);
  }

  // Should the job be cancelled with no time to do better, this is its model.
  void SaveCheckpoint(Model model) {
    {
      const std::lock_guard lock(mutex_);
      if (!timer_.Due(absl::Now())) return;
      timer_.Begin(last_asked_);
      checkpoint_due_ = false;
      saving_checkpoint_ = true;
    }
    model.job = assignment_.job();
    model.summary.status = SolveStatus::kCancelled;
    const std::string name = CheckpointName(assignment_.model(), checkpoints_ + 1);
    absl::StatusOr<SavedModel> saved = Save(shelf_, name, std::move(model));
    if (!saved.ok()) shelf_.Remove(name);
    const std::lock_guard lock(mutex_);
    saving_checkpoint_ = false;
    if (!saved.ok()) return timer_.End(absl::Now());
    ++checkpoints_;
    *report_.mutable_checkpoint() = *std::move(saved);
    news_.notify_one();
  }

  SolveHooks Hooks() {
    SolveHooks hooks;
    hooks.on_progress = [this](const Progress& progress) {
      const std::lock_guard lock(mutex_);
      progress_ = progress;
    };
    hooks.cancelled = [this] {
      if (stop_ == Order::CONTINUE) return false;
      phase_ = Report::STOPPING;
      return true;
    };
    hooks.cores = [this] { return cores_.load(); };
    hooks.wants_checkpoint = [this] {
      if (!checkpoint_due_) return false;
      last_asked_ = absl::Now();
      return true;
    };
    hooks.on_checkpoint = [this](Model model) { SaveCheckpoint(std::move(model)); };
    folds_->AddTo(hooks);
    return hooks;
  }

  const Solver solver_;
  Shelf& shelf_;
  std::atomic<Order::Stop> stop_ = Order::CONTINUE;
  std::atomic<int> cores_ = 1;
  std::atomic<Report::Phase> phase_ = Report::DONE;
  std::atomic<bool> checkpoint_due_ = false;
  std::unique_ptr<FoldDesk> folds_;  // Replaced between solves only.

  // The solve's own.
  Assignment assignment_;
  int checkpoints_ = 0;
  absl::Time last_asked_;

  std::mutex mutex_;  // Guards all down to the thread.
  std::condition_variable assigned_;
  std::condition_variable news_;
  std::optional<Assignment> next_;
  std::optional<Progress> progress_;
  Report report_;
  CheckpointTimer timer_;
  bool saving_checkpoint_ = false;
  bool reported_checkpoint_ = false;
  bool closing_ = false;

  std::jthread thread_{[this] { Serve(); }};  // Last, so that it is joined first.
};

}  // namespace

void MarkTimeLimit(Model& model) {
  model.summary.status = SolveStatus::kLimit;
  model.summary.notes.emplace_back(kTimeLimitNote);
}

absl::StatusOr<SavedModel> Save(Shelf& shelf, const std::string& name, Model model) {
  SavedModel saved;
  *saved.mutable_summary() = ToProto(model.summary);
  NADIR_ASSIGN_OR_RETURN(*saved.mutable_item(), shelf.SaveModel(name, std::move(model)));
  return saved;
}

std::unique_ptr<Worker> MakeThreadWorker(Solver solver, Shelf& shelf) {
  return std::make_unique<ThreadWorker>(solver, shelf);
}

}  // namespace nadir
