#include "core/dictionary/learner.h"

#include <fmt/core.h>

namespace nadir::dictionary {

void Learner::Resume(int64_t steps, const SolverState& state) {
  epochs_.Resume(steps, state);
  if (const auto found = state.find("scores"); found != state.end()) scores_ = found->second;
}

SolverState Learner::state() const {
  SolverState state = epochs_.state();
  state["scores"] = scores_;
  return state;
}

Point Learner::point() const {
  if (!point_) point_ = PointAt(epochs_.atoms());
  return *point_;
}

StepResult Learner::Step() {
  if (epochs_.IsOver()) return Alternate();
  point_.reset();
  const double loss = epochs_.Run();
  journal_.SetStage(fmt::format("epoch {}/{}", epochs_.done(), epochs_.planned()),
                    static_cast<double>(epochs_.done()) / static_cast<double>(epochs_.planned()));
  if (!held_out_.empty()) {
    scores_.push_back(epochs_.Score(held_out_));
    journal_.SetScore(Score{"validation", "objective", scores_.back()});
  }
  return {.objective = loss};
}

StepResult Learner::Alternate() {
  constexpr int kMostStepsInVain = 50;
  Block atoms = AtomsIn(*point().parts.Find(kAtoms)).cast<double>();
  if (improved_.size() == 0) {
    journal_.SetStage("all rows", 1);
    objective_ = assessor_.Measure(point()).certificate.objective;
    improved_ = atoms;
  }
  assessor_.moments().Improve(atoms);
  Block ahead = atoms + momentum_.Next() * (atoms - improved_);
  for (Index k = 0; k < ahead.cols(); ++k) Normalize<double>(ahead.col(k));
  improved_ = std::move(atoms);
  point_ = PointAt(ahead.cast<float>());

  const Certificate found = assessor_.Measure(*point_).certificate;
  // The codes' own error is far below this.
  if (found.objective > (1 + 1e-9) * objective_) momentum_.Restart();
  objective_ = found.objective;
  const bool gains = found.objective < record_.objective || found.gap < record_.gap;
  steps_in_vain_ = gains ? 0 : steps_in_vain_ + 1;
  record_.objective = std::min(record_.objective, found.objective);
  record_.gap = std::min(record_.gap, found.gap);
  return {.objective = found.objective,
          .stalled = steps_in_vain_ >= kMostStepsInVain,
          .certificate = found};
}

}  // namespace nadir::dictionary
