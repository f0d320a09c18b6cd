// Solving a linear model at falling lambdas, each from the solution at the one before.
#pragma once

#include "core/driver/driver.h"
#include "core/forms/certifier.h"

namespace nadir {

inline constexpr int64_t kDefaultLambdas = 100;

// One run of the fastest algorithm for this form, whatever the user named, and with no trace.
Outcome SolveQuietly(const Spec& spec, const Composite& form, Start start, Goal goal,
                     int64_t max_iterations, const Monitor& monitor);

class Path {
 public:
  // Fits the model without its penalised features, which is where a path starts. Keeps views of
  // its arguments.
  Path(const Spec& spec, const Composite& form, const Monitor& monitor);

  const std::string& algorithm() const { return name_; }
  // The spec's lambdas, or else the default ones; falling, without repeats.
  std::vector<double> Lambdas() const;
  // Starts from `point` instead, if it is the better of the two at `lambda`.
  void WarmStart(Point point, double lambda);

  // Where a run stands within the lambdas.
  struct Position {
    size_t solved = 0;                    // The count of finished lambdas.
    Ending gravest = Ending::kConverged;  // Among those.
    Outcome next;                         // At the one after them.
  };
  // Goes on from there.
  void Resume(Position position);
  // The algorithm's own state: to start from, and during and after Run its latest.
  void SetState(SolverState state) { start_.state = std::move(state); }
  SolverState State() const { return algorithm_ ? algorithm_->state() : start_.state; }
  // Called during Run whenever the monitor wants a checkpoint.
  void OnCheckpoint(std::function<void(const Position&)> save) { save_ = std::move(save); }

  // Gives `on_solved` the outcome at each lambda in turn. It ends early, but not before the first,
  // when the monitor stops it, it diverges or a lambda has no optimum. Returns the outcome that
  // decides the status, without its point. `journal` may be null. Call it once.
  Outcome Run(std::span<const double> lambdas, Journal* journal,
              absl::FunctionRef<void(Outcome)> on_solved);

 private:
  // The lambdas to pass through on the way from `from` down to `to`.
  std::vector<Goal> Waypoints(double from, double to) const;
  double DefaultRatio() const;
  // The outcome at the first lambda, if it takes no step.
  std::optional<Outcome> SettledStart(std::span<const double> lambdas, Certifier& certifier) const;
  // Solves the goals at the front of `left` up to `lambda`, and takes them off it.
  Outcome Reach(double lambda, std::span<const Goal>& left, Certifier& certifier, Journal* journal);

  const Spec& spec_;
  Composite form_;
  const Monitor& monitor_;
  std::string name_;
  std::unique_ptr<Algorithm> algorithm_;
  double tolerance_;
  bool is_wide_;
  Start start_;
  double largest_lambda_ = 0;  // The least at which no penalised feature is used.
  bool is_warm_ = false;
  Position position_;
  std::function<void(const Position&)> save_;
};

}  // namespace nadir
