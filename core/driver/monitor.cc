#include "core/driver/monitor.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/linalg/parallel.h"

namespace nadir {

Monitor::Monitor(const SolverOptions& options, const SolveHooks& hooks)
    : options_(options), hooks_(hooks), processors_(Processors()) {}

double Monitor::Seconds() const {
  const double before = resume() != nullptr ? resume()->summary.solve_seconds : 0;
  return before + std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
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

Journal::Journal(const Monitor& monitor, bool keeps_all)
    : monitor_(monitor), keeps_all_(keeps_all) {
  if (monitor.resume() != nullptr) trace_ = monitor.resume()->trace;
  if (!trace_.empty()) progress_.iteration = trace_.back().iteration;
}

void Journal::SetStage(std::string stage, double fraction) {
  progress_.stage = std::move(stage);
  progress_.fraction = fraction;
  stage_start_ = progress_.iteration;
  if (progress_.iteration == 0) monitor_.Report(progress_);
}

void Journal::SetPlace(const Spec& spec, std::string_view noun, size_t done, size_t count) {
  const double share = spec.tuning.cv || spec.tuning.cv_folds ? kMainPathShare : 1;
  SetStage(count == 1 ? "solving" : fmt::format("{} {}/{}", noun, done + 1, count),
           share * static_cast<double>(done) / static_cast<double>(count));
}

void Journal::Record(double objective, std::optional<double> gap,
                     const std::function<double()>& measure_gap) {
  constexpr size_t kMostPoints = 512;
  const int64_t iteration = ++progress_.iteration;
  const double now = monitor_.Seconds();
  const double seconds = now - seconds_aside_;
  if (!gap && keeps_all_ && measure_gap && iteration - last_gap_ > (iteration - stage_start_) / 8) {
    gap = measure_gap();
    seconds_aside_ += monitor_.Seconds() - now;
  }
  if (gap) last_gap_ = iteration;
  // Thinning spares the points that have a gap while they are few.
  if (gap) ++gaps_;
  const auto is_thinned = [&](const TracePoint& point) {
    return point.iteration % stride_ != 0 && !(point.gap && gaps_ <= kMostPoints / 2);
  };
  if (!trace_.empty() && is_thinned(trace_.back())) trace_.pop_back();
  if (!keeps_all_ && trace_.size() >= kMostPoints) {
    stride_ *= 2;
    std::erase_if(trace_, is_thinned);
  }
  trace_.push_back({iteration, seconds, objective, gap});
  progress_.objective = objective;
  if (gap) progress_.gap = gap;
  monitor_.Report(progress_);
}

}  // namespace nadir
