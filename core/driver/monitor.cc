#include "core/driver/monitor.h"

#include <algorithm>

#include "core/linalg/parallel.h"

namespace nadir {

Monitor::Monitor(const SolverOptions& options, const SolveHooks& hooks)
    : options_(options), hooks_(hooks), processors_(Processors()) {}

double Monitor::Seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

std::optional<SolveStatus> Monitor::StopReason() const {
  if (hooks_.cancelled && hooks_.cancelled()) return SolveStatus::kCancelled;
  if (options_.time_limit && Seconds() >= *options_.time_limit) return SolveStatus::kLimit;
  return std::nullopt;
}

int Monitor::ClaimCores() const {
  const int offered = std::max(hooks_.cores ? hooks_.cores() : processors_, 1);
  const auto cores =
      static_cast<int>(std::min<int64_t>(offered, options_.threads.value_or(offered)));
  SetThreads(cores);
  return cores;
}

void Monitor::Report(Progress progress) const {
  if (!hooks_.on_progress) return;
  const std::scoped_lock lock(report_mutex_);
  progress.seconds = Seconds();
  hooks_.on_progress(progress);
}

void Journal::SetStage(std::string stage, double fraction) {
  progress_.stage = std::move(stage);
  progress_.fraction = fraction;
  if (progress_.iteration == 0) monitor_.Report(progress_);
}

void Journal::Record(double objective, std::optional<double> gap) {
  constexpr size_t kMostPoints = 512;
  if (!trace_.empty() && trace_.back().iteration % stride_ != 0) trace_.pop_back();
  if (!keeps_all_ && trace_.size() >= kMostPoints) {
    stride_ *= 2;
    std::erase_if(trace_, [&](const TracePoint& point) { return point.iteration % stride_ != 0; });
  }
  trace_.push_back({++progress_.iteration, monitor_.Seconds(), objective, gap});
  progress_.objective = objective;
  if (gap) progress_.gap = gap;
  monitor_.Report(progress_);
}

std::vector<TracePoint> Journal::TakeTrace() { return std::move(trace_); }

}  // namespace nadir
