// A solve's clock, its stop conditions and its line to the caller. For any thread.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>

#include "core/api/solve.h"
#include "core/linalg/interrupt.h"

namespace nadir {

class Monitor {
 public:
  // Starts the clock. Keeps views of its arguments.
  Monitor(const SolverOptions& options, const SolveHooks& hooks);

  double Seconds() const;
  // `cancelled` or `limit`, once the solve has to stop.
  std::optional<SolveStatus> StopReason() const;
  // For an InterruptScope.
  const InterruptScope::Condition* should_stop() const { return &should_stop_; }
  // Gives the calling thread the cores that the solve may use now, and returns their number.
  int ClaimCores() const;
  // Fills in the seconds.
  void Report(Progress progress) const;

  bool WantsCheckpoint() const { return hooks_.wants_checkpoint && hooks_.wants_checkpoint(); }
  void Checkpoint(Model model) const { hooks_.on_checkpoint(std::move(model)); }
  // The checkpoint that the solve goes on from, or null.
  const Model* resume() const { return hooks_.resume; }
  // The model that it starts from: that checkpoint, else the warm start, or null.
  const Model* earlier() const { return hooks_.resume ? hooks_.resume : hooks_.warm_start; }
  const SolveHooks& hooks() const { return hooks_; }

 private:
  const SolverOptions& options_;
  const SolveHooks& hooks_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int processors_;
  InterruptScope::Condition should_stop_ = [this] { return StopReason().has_value(); };
  mutable std::mutex report_mutex_;
};

// The share of a cross-validated solve's progress that comes before its folds.
inline constexpr double kMainPathShare = 0.15;

// The iterations of the model that a solve returns: reported as progress, and kept as its trace.
class Journal {
 public:
  // Without `keeps_all`, the trace is thinned to a few hundred points.
  Journal(const Monitor& monitor, bool keeps_all);

  void SetStage(std::string stage, double fraction);
  // The score on held-out rows that the next reports carry.
  void SetScore(std::optional<Score> score) { progress_.score = std::move(score); }
  // The stage of a path with `done` of its `count` fits behind it: "lambda 3/100", or "solving".
  void SetPlace(const Spec& spec, std::string_view noun, size_t done, size_t count);
  // A full trace takes more gaps than the driver needs from `measure_gap`, unless that is null. Its
  // clock stops meanwhile.
  void Record(double objective, std::optional<double> gap,
              const std::function<double()>& measure_gap = nullptr);
  // Ends with the last iteration.
  const std::vector<TracePoint>& trace() const { return trace_; }

 private:
  const Monitor& monitor_;
  bool keeps_all_;
  Progress progress_;
  int64_t stride_ = 1;
  int64_t stage_start_ = 0;  // Iterations.
  int64_t last_gap_ = 0;
  size_t gaps_ = 0;
  double seconds_aside_ = 0;
  std::vector<TracePoint> trace_;
};

}  // namespace nadir
