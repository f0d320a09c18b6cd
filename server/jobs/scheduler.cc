#include "server/jobs/scheduler.h"

#include <algorithm>

#include "core/types/status.h"
#include "proto/translate.h"
#include "server/jobs/periodic.h"
#include "server/log.h"

namespace nadir {
namespace {

constexpr int kMostStartsByPriority = 3;

// False if the server is stopping.
bool PauseAfter(const absl::Status& fault, const std::stop_token& stop) {
  LogError("store_failed", {{"error", fault}});
  return Pause(absl::Seconds(1), stop);
}

}  // namespace

Scheduler::Scheduler(JobStore& store, Shelf& shelf, JobQueue& queue, const Options& options)
    : context_{store, shelf, queue, options.run},
      options_(options),
      admission_(options.cores, options.memory, [&queue] { queue.WakeOne(); }),
      slots_(options.workers) {}

void Scheduler::Start(MakeWorker make_worker) {
  for (Slot& slot : slots_) {
    slot.worker = make_worker();
    threads_.emplace_back([this, &slot](const std::stop_token& stop) { Serve(slot, stop); });
  }
  if (const std::optional<absl::Duration> age = options_.retention) {
    const absl::Duration pause = std::clamp(*age / 10, absl::Milliseconds(10), absl::Minutes(1));
    threads_.push_back(
        Periodically(pause, [this, age = *age](const auto& stop) { Expire(age, stop); }));
  }
}

void Scheduler::Drain() {
  // All at once, or the last threads would start the jobs that are still queued.
  for (std::jthread& thread : threads_) thread.request_stop();
  threads_.clear();
  admission_.ForgetNext();
}

std::vector<WorkerStatus> Scheduler::Workers() const {
  const std::lock_guard lock(mutex_);
  std::vector<WorkerStatus> workers(slots_.size());
  for (size_t k = 0; k < slots_.size(); ++k) {
    if (slots_[k].attempt == nullptr) continue;
    const JobRecord& record = slots_[k].attempt->claim.record;
    workers[k] = {.job = record.parent().empty() ? record.job().id() : record.parent(),
                  .owner = record.owner(),
                  .attempt = record.job().attempts(),
                  .cores = slots_[k].seat->cores(),
                  .memory = record.memory(),
                  .since = FromProto(record.job().started())};
  }
  return workers;
}

void Scheduler::Serve(Slot& slot, const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const int64_t chances = context_.queue.chances();
    const absl::StatusOr<bool> filled = Fill(slot);
    if (slot.ended) {
      FinishEnded(slot, stop);
    } else if (!filled.ok()) {
      PauseAfter(filled.status(), stop);
    } else if (!*filled) {
      context_.queue.AwaitChance(chances, stop);
    } else {
      Run(slot, stop);
    }
  }
  FinishEnded(slot, stop);
  slot.worker.reset();
}

void Scheduler::Run(Slot& slot, const std::stop_token& stop) {
  const AttemptOutcome outcome =
      RunAttempt(context_, *slot.worker, *slot.attempt, *slot.seat, stop);
  {
    const std::lock_guard lock(mutex_);
    slot.ended = {std::move(slot.attempt), outcome};
    slot.seat.reset();
  }
  if (outcome.model.content().empty()) FinishEnded(slot, stop);
  // A worker could not start, or the data is out of reach.
  if (absl::IsUnavailable(outcome.summary.status())) PauseAfter(outcome.summary.status(), stop);
}

void Scheduler::FinishEnded(Slot& slot, const std::stop_token& stop) {
  if (!slot.ended) return;
  Finish(*slot.ended->attempt, slot.ended->outcome, stop);
  const std::lock_guard lock(mutex_);
  slot.ended.reset();
}

absl::StatusOr<bool> Scheduler::Fill(Slot& slot) {
  std::unique_ptr<Admission::Seat> seat;
  bool passing = false;
  bool found = false;
  // A job that is too large for this server is left to the others, and runs alone if there are
  // none.
  ClaimRequest request{.most_memory = context_.queue.shared() ? options_.memory : kUnlimited};
  if (starts_by_priority_ >= kMostStartsByPriority) request.overdue = options_.overdue;
  request.admit = [&](const JobRecord& record) {
    const int64_t threads = record.job().spec().solver().threads();
    int cores = threads > 0 && threads < options_.cores ? int(threads) : options_.cores;
    if (record.has_fold()) cores = 1;
    seat.reset();
    seat = passing ? admission_.AdmitPassing(record.memory(), cores)
                   : admission_.AdmitNext(record.memory(), cores);
    found = true;
    return seat != nullptr;
  };
  NADIR_ASSIGN_OR_RETURN(std::shared_ptr<Attempt> attempt,
                         context_.queue.Claim(request, slot.ended ? &*slot.ended : nullptr));
  {
    const std::lock_guard lock(mutex_);
    slot.ended.reset();
  }
  if (attempt != nullptr) {
    starts_by_priority_ = request.overdue ? 0 : starts_by_priority_ + 1;
  } else if (found) {
    passing = true;
    request.overdue.reset();
    request.most_memory = admission_.RoomForPassing();
    NADIR_ASSIGN_OR_RETURN(attempt, context_.queue.Claim(request));
    if (attempt != nullptr) context_.queue.WakeOne();  // There may be room for more.
  } else {
    admission_.ForgetNext();
    if (context_.queue.shared() && CanHelp()) {
      passing = request.task = true;
      request.most_memory = admission_.RoomForPassing();
      NADIR_ASSIGN_OR_RETURN(attempt, context_.queue.Claim(request));
    }
  }
  if (attempt == nullptr) return false;
  const std::lock_guard lock(mutex_);
  slot.attempt = std::move(attempt);
  slot.seat = std::move(seat);
  return true;
}

// A running job has a use for every core, and solves its own folds at less cost than tasks would.
bool Scheduler::CanHelp() const {
  const std::lock_guard lock(mutex_);
  int tasks = 0;
  for (const Slot& slot : slots_) {
    if (slot.ended) return false;  // Its job's tasks stay in the queue until the end is committed.
    if (slot.attempt == nullptr) continue;
    if (slot.attempt->claim.record.parent().empty()) return false;
    ++tasks;
  }
  return tasks < options_.cores;
}

// Keeps trying, since a full disk may be cleared and the result should not be lost.
void Scheduler::Finish(Attempt& attempt, const AttemptOutcome& outcome,
                       const std::stop_token& stop) {
  const LogField job("job", attempt.job().id());
  if (outcome.kind == AttemptOutcome::kCrashed) {
    LogWarning("worker_crashed", {job, {"error", outcome.summary.status()}});
  }
  const absl::StatusOr<Shelf::Pin> model = context_.shelf.Fetch(outcome.model);
  absl::Status status;
  do {
    status = context_.queue.Finish(attempt, outcome);
  } while (!status.ok() && !absl::IsAborted(status) && PauseAfter(status, stop));
  if (!absl::IsAborted(status)) return;
  // A task is dropped whenever its job gets there first.
  if (attempt.claim.record.parent().empty())
    LogWarning("lease_lost", {job, {"attempt", attempt.job().attempts()}});
  if (outcome.summary.ok()) context_.store.Discard(outcome.model.name()).IgnoreError();
}

void Scheduler::Expire(absl::Duration age, const std::stop_token& stop) {
  int total = 0;
  while (!stop.stop_requested()) {
    const absl::StatusOr<int> count = context_.store.Expire(age);
    if (!count.ok()) LogWarning("store_failed", {{"error", count.status()}});
    if (count.value_or(0) == 0) break;
    total += *count;
  }
  if (total > 0) LogInfo("expired", {{"count", total}});
}

}  // namespace nadir
