#include "server/jobs/scheduler.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <limits>

#include "core/types/status.h"
#include "proto/translate.h"

namespace nadir {
namespace {

// Decides when an attempt is asked to stop, and when it is killed. A kill loses the model, so a
// solver that has one, or is already winding up, gets longer.
class StopPolicy {
 public:
  explicit StopPolicy(const v1::SolverOptions& options)
      : time_limit_(options.has_time_limit() ? options.time_limit() : kNever) {}

  void Note(const Report& report) {
    phase_ = report.phase();
    if (phase_ != Report::LOADING) solve_start_ = std::min(solve_start_, Now());
    has_model_ = has_model_ || report.progress().has_objective();
  }

  Order::Stop Ask(bool cancel_requested) {
    if (stop_ != Order::CONTINUE) return stop_;
    if (Now() - solve_start_ >= time_limit_) stop_ = Order::TIME_LIMIT;
    if (cancel_requested) stop_ = Order::CANCEL;
    if (stop_ != Order::CONTINUE) asked_ = Now();
    return stop_;
  }

  bool ShouldKill() const {
    const bool has_more_to_lose = has_model_ || phase_ == Report::STOPPING;
    return phase_ != Report::SAVING && Now() - asked_ > (has_more_to_lose ? kLongGrace : kGrace);
  }

  absl::Status WhyKilled() const {
    if (stop_ == Order::CANCEL) return absl::CancelledError("the job was cancelled");
    return absl::DeadlineExceededError(fmt::format(
        "spec.solver.time_limit: {} s passed before the solver could give a model; raise the limit",
        time_limit_));
  }

 private:
  // All times are in seconds.
  static constexpr double kNever = std::numeric_limits<double>::infinity();
  static constexpr double kGrace = 0.75;
  static constexpr double kLongGrace = 15;

  static double Now() {
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  const double time_limit_;
  double solve_start_ = kNever;
  double asked_ = kNever;
  Order::Stop stop_ = Order::CONTINUE;
  Report::Phase phase_ = Report::LOADING;
  bool has_model_ = false;
};

Order FirstOrder(const v1::Job& job, std::string warm_start) {
  Order order;
  workers::Assignment& assignment = *order.mutable_assignment();
  assignment.set_job(job.id());
  *assignment.mutable_spec() = job.spec();
  assignment.set_dataset(job.dataset());
  assignment.set_model(ModelName(job));
  assignment.set_warm_start(std::move(warm_start));
  return order;
}

}  // namespace

Scheduler::Scheduler(JobStore& store, Shelf& shelf, JobQueue& queue, const Options& options)
    : store_(store), shelf_(shelf), queue_(queue), cores_(options.cores), log_(options.log) {
  for (int k = 0; k < options.workers; ++k) {
    threads_.emplace_back([this, worker = options.make_worker()](const std::stop_token& stop) {
      Serve(*worker, stop);
    });
  }
}

Scheduler::~Scheduler() {
  // All at once, or the last threads would start the jobs that are still queued.
  for (std::jthread& thread : threads_) thread.request_stop();
}

void Scheduler::Serve(Worker& worker, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    absl::StatusOr<Attempt> attempt = queue_.Claim(stop);
    if (!attempt.ok()) {
      PauseAfter(attempt.status(), stop);
      continue;
    }
    SetBusy(worker, true);
    const Outcome outcome = Run(worker, *attempt, stop);
    SetBusy(worker, false);
    if (outcome.summary.ok() || !stop.stop_requested()) Finish(*attempt, outcome, stop);
  }
}

Outcome Scheduler::Run(Worker& worker, Attempt& attempt, const std::stop_token& stop) {
  absl::StatusOr<std::string> warm_start = store_.GetWarmStart(attempt.record.job().id());
  if (!warm_start.ok()) return {warm_start.status()};
  Order order = FirstOrder(attempt.record.job(), *std::move(warm_start));
  StopPolicy policy(attempt.record.job().spec().solver());
  for (; !stop.stop_requested(); order.clear_assignment()) {
    order.set_stop(policy.Ask(attempt.feed->cancel_requested()));
    order.set_cores(ShareOfCores(worker));
    const absl::StatusOr<Report> report = worker.Exchange(order);
    if (!report.ok()) return {report.status(), true};
    if (report->has_progress()) queue_.AddProgress(attempt, report->progress());
    if (report->has_summary()) return {report->summary()};
    if (report->has_error()) return {FromProto(report->error())};
    policy.Note(*report);
    if (policy.ShouldKill() && worker.Kill()) return {policy.WhyKilled()};
  }
  return {absl::CancelledError("the server is stopping")};
}

// Keeps trying, since a full disk may be cleared and the result should not be lost.
void Scheduler::Finish(const Attempt& attempt, const Outcome& outcome,
                       const std::stop_token& stop) {
  const v1::Job& job = attempt.record.job();
  if (!outcome.summary.ok()) shelf_.RemoveModel(ModelName(job));
  if (outcome.crashed) {
    log_(fmt::format("job {}: {}", job.id(), std::string(outcome.summary.status().message())));
  }
  absl::Status status;
  while (!(status = queue_.Finish(attempt, outcome)).ok() && !stop.stop_requested()) {
    PauseAfter(status, stop);
  }
}

void Scheduler::PauseAfter(const absl::Status& fault, const std::stop_token& stop) {
  if (stop.stop_requested()) return;
  log_(fmt::format("{}; trying again", std::string(fault.message())));
  std::unique_lock lock(mutex_);
  std::condition_variable_any().wait_for(lock, stop, std::chrono::seconds(1), [] { return false; });
}

void Scheduler::SetBusy(const Worker& worker, bool busy) {
  const std::lock_guard lock(mutex_);
  if (busy) {
    busy_.insert(&worker);
  } else {
    busy_.erase(&worker);
  }
}

// Equal shares that add up to all the cores, and at least one each.
int Scheduler::ShareOfCores(const Worker& worker) {
  const std::lock_guard lock(mutex_);
  const auto position = static_cast<int>(std::distance(busy_.begin(), busy_.find(&worker)));
  return std::max(1, (cores_ + position) / static_cast<int>(busy_.size()));
}

}  // namespace nadir
