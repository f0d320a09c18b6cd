// Solving on a thread, in the embedded server and inside each worker process.
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <new>
#include <optional>
#include <thread>

#include "core/types/status.h"
#include "proto/model_file.h"
#include "proto/translate.h"
#include "server/workers/worker.h"

namespace nadir {
namespace {

class ThreadWorker final : public Worker {
 public:
  ThreadWorker(Solver solver, Shelf& shelf) : solver_(solver), shelf_(shelf) {}
  ~ThreadWorker() override { stop_ = Order::CANCEL; }

  absl::StatusOr<Report> Exchange(const Order& order) override {
    stop_ = order.stop();
    cores_ = order.cores();
    if (order.has_assignment()) {
      phase_ = Report::LOADING;
      thread_ = std::jthread([this, assignment = order.assignment()] { Run(assignment); });
    }
    std::unique_lock lock(mutex_);
    done_.wait_for(lock, kTick, [&] { return phase_ == Report::DONE; });
    Report report = std::exchange(outcome_, {});
    report.set_phase(phase_);
    if (progress_) *report.mutable_progress() = ToProto(*progress_);
    progress_.reset();
    return report;
  }

  bool Kill() override { return false; }

 private:
  void Run(const workers::Assignment& assignment) {
    absl::StatusOr<v1::Summary> summary;
    try {
      summary = SolveAndSave(assignment);
    } catch (const std::bad_alloc&) {
      summary = absl::ResourceExhaustedError("the solve ran out of memory");
    }
    const std::lock_guard lock(mutex_);
    if (summary.ok()) {
      *outcome_.mutable_summary() = *std::move(summary);
    } else {
      *outcome_.mutable_error() = ToProto(summary.status());
    }
    phase_ = Report::DONE;
    done_.notify_one();
  }

  absl::StatusOr<v1::Summary> SolveAndSave(const workers::Assignment& assignment) {
    NADIR_ASSIGN_OR_RETURN(const Dataset dataset, shelf_.LoadDataset(assignment.dataset()));
    SolveHooks hooks = Hooks();
    Model warm_start;
    if (!assignment.warm_start().empty()) {
      NADIR_ASSIGN_OR_RETURN(warm_start, ParseModel(assignment.warm_start()));
      hooks.warm_start = &warm_start;
    }
    phase_ = Report::SOLVING;
    NADIR_ASSIGN_OR_RETURN(Model model,
                           solver_.solve(FromProto(assignment.spec()), dataset, hooks));
    phase_ = Report::SAVING;
    model.job = assignment.job();
    if (model.summary.status == SolveStatus::kCancelled && stop_ == Order::TIME_LIMIT) {
      model.summary.status = SolveStatus::kLimit;
      model.summary.notes.emplace_back(kTimeLimitNote);
    }
    v1::Summary summary = ToProto(model.summary);
    NADIR_RETURN_IF_ERROR(shelf_.SaveModel(assignment.model(), std::move(model)));
    return summary;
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
    return hooks;
  }

  const Solver solver_;
  Shelf& shelf_;
  std::atomic<Order::Stop> stop_ = Order::CONTINUE;
  std::atomic<int> cores_ = 1;
  std::atomic<Report::Phase> phase_ = Report::DONE;

  std::mutex mutex_;
  std::condition_variable done_;
  std::optional<Progress> progress_;  // Guarded by mutex_.
  Report outcome_;                    // Guarded by mutex_.

  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace

std::unique_ptr<Worker> MakeThreadWorker(Solver solver, Shelf& shelf) {
  return std::make_unique<ThreadWorker>(solver, shelf);
}

}  // namespace nadir
