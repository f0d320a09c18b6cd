// Solving all the two-class models of one kernel, at one C after another.
#pragma once

#include <mutex>

#include "core/svm/fits.h"

namespace nadir::svm {

// What is known of each two-class model at one C. An outcome ends as kStopped until it is over.
struct Standings {
  std::vector<Outcome> outcomes;
  std::vector<SolverState> states;
  std::vector<Vector> scores;  // Of each one's own rows. Empty where they are not at hand.

  Ending Gravest() const;
  bool AllBegun() const;
};

inline bool WasLeftEmpty(const Outcome& outcome) {
  return outcome.ending == Ending::kStopped && outcome.point.variables.empty();
}

// Those who follow the solve on all rows. Folds have none.
struct Audience {
  Journal& journal;
  // Called, by one thread at a time, when the monitor wants a checkpoint.
  absl::FunctionRef<void(const Standings&)> checkpoint;
};

// Several models are solved side by side, each on one thread, and are set up afresh for each C so
// that only those few take memory. A single one has all the threads and goes on from C to C.
class Tournament {
 public:
  // Keeps views of its arguments but the settings. It does nothing yet.
  Tournament(const Spec& spec, const Training& training, SvmSettings settings,
             const Monitor& monitor);

  // For the next Play: a point for each model or none, and a state for each or none.
  void StartFrom(std::vector<Point> points, std::vector<SolverState> states);
  // For the next Play: the standings at its C, from a checkpoint.
  void Resume(std::vector<Outcome> outcomes, std::vector<SolverState> states);

  // Solves at goals[0]; the others will follow. The result lasts until the next call.
  const Standings& Play(std::span<const Goal> goals, const Audience* audience);

  // After a Play that was stopped: takes a moment to give the models that are still empty a Sketch,
  // where that is better. Returns how many got one.
  Index SketchEmptyModels(double lambda);

  // Empty until a model has been solved.
  const std::string& algorithm() const { return algorithm_; }

 private:
  struct Match {
    std::unique_ptr<BinaryProblem> problem;
    std::unique_ptr<Algorithm> algorithm;
  };

  void Reset(double lambda);
  void Prepare(Index first, std::span<const Goal> goals);
  void PlayOne(Index duel, std::span<const Goal> goals, const Audience* audience);
  void KeepStarts(double lambda);
  void Record(Index duel, double objective, std::optional<double> gap, Journal& journal,
              const std::function<double()>& measure_gap);

  const Spec& spec_;
  const Training& training_;
  SvmSettings settings_;
  const Monitor& monitor_;
  std::string algorithm_;
  std::unique_ptr<PreparedRows> prepared_;
  std::vector<Match> matches_;
  std::vector<Point> starts_;
  std::vector<SolverState> start_states_;
  bool is_resumed_ = false;

  std::mutex mutex_;  // Guards the rest during Play.
  Standings standings_;
  // For the trace: each model's latest objective and lower bound, and their sums.
  std::vector<Eigen::Array2d> latest_;
  Eigen::Array2d sums_;
};

// A goal for each C of the spec, rising, or that of a hard margin.
std::vector<Goal> GoalsOf(const Spec& spec);
// The C of each.
std::vector<double> CostsOf(const Spec& spec);

}  // namespace nadir::svm
