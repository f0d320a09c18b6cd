#include "core/network/epochs.h"

#include "core/algorithms/toolbox.h"
#include "core/linalg/interrupt.h"
#include "core/network/arrays.h"
#include "core/network/settings.h"
#include "core/types/online_state.h"

namespace nadir::network {
namespace {

constexpr const char* kLastWeights = "last weights";
constexpr const char* kBestEpoch = "best epoch";  // And its rank.

// Accuracy tells epochs apart only on many rows, and where no class is most of them.
std::string MeasureFor(const Objective& objective) {
  constexpr size_t kManyRows = 2000;
  constexpr double kMostShare = 0.7;
  const Examples& examples = objective.examples();
  if (!objective.HasClasses()) {
    if (!examples.encoding.response.empty()) return "rmse";
    return examples.spec.svm.standardize ? "weighted-mse" : "mse";
  }
  const Observations& observations = examples.observations;
  Array totals = Array::Zero(std::ssize(observations.labels));
  for (const int32_t row : examples.rows.validation)
    totals[static_cast<Index>(observations.response[row])] += observations.weights[row];
  return examples.rows.validation.size() >= kManyRows &&
                 totals.maxCoeff() <= kMostShare * totals.sum()
             ? "accuracy"
             : "log-loss";
}

Tensor WeightsAt(const Point& point, Index size) {
  if (const Tensor* weights = point.parts.Find(kVariablesPart)) return *weights;
  const Vector dense = point.Dense(size);
  return Tensor::Of(std::vector<float>(dense.begin(), dense.end()));
}

Point PointAt(const Tensor& weights, bool in_floats) {
  if (in_floats) return PointOfFloats(weights);
  return Point::Of(
      Eigen::Map<const Eigen::VectorXf>(weights.As<float>().data(), weights.size()).cast<double>());
}

std::vector<double> StoredCurve(const Model& model, const char* name) {
  const Tensor* curve = model.annex.Find(name);
  if (curve == nullptr) return {};
  return {curve->As<double>().begin(), curve->As<double>().end()};
}

}  // namespace

Epochs::Epochs(const Objective& objective, const Spec& spec, const std::vector<float>& start,
               const Model* checkpoint)
    : objective_(objective),
      patience_(spec.learning.patience),
      measure_(MeasureFor(objective)),
      start_{Tensor::Of(start)},
      last_(start_),
      best_(start_) {
  constexpr Index kSample = 256;
  const Examples& examples = objective.examples();
  const double guessing = 1 + std::log(std::max<double>(examples.encoding.labels.size(), 1));
  reference_ = std::max(
      guessing, objective.Evaluate(start.data(), SampleOf(examples.rows.training, kSample)).loss +
                    objective.PenaltyValue(start.data(), LambdaOf(spec)));
  if (checkpoint != nullptr) last_.weights = Restore(*checkpoint);
  Start from{.point = PointAt(last_.weights, IsStochastic(spec)),
             .state = checkpoint != nullptr ? checkpoint->state : SolverState(),
             .method = spec.method,
             .seed = static_cast<uint64_t>(spec.solver.seed.value_or(0))};
  from.method.step = spec.learning.learning_rate;
  method_ = MakeFromToolbox(AlgorithmOf(spec), objective, from);
}

// Returns the weights to go on from.
Tensor Epochs::Restore(const Model& checkpoint) {
  objectives_ = StoredCurve(checkpoint, kTrainingCurve);
  scores_ = StoredCurve(checkpoint, kValidationCurve);
  start_.epoch = last_.epoch = best_.epoch = count();
  if (const auto best = StoredArray(checkpoint.state, kBestEpoch, 3);
      !best.empty() && Validates()) {
    start_.epoch = best_.epoch =
        static_cast<int64_t>(std::clamp(best[0], 0.0, static_cast<double>(count())));
    best_rank_ = {best[1], best[2]};
  }
  const auto last = StoredArray(checkpoint.state, kLastWeights, objective_.size());
  return last.empty() ? start_.weights : Tensor::Of(std::vector<float>(last.begin(), last.end()));
}

SolverState Epochs::state() const {
  SolverState state = method_->state();
  if (!Validates()) return state;
  state[kLastWeights].assign(last_.data(), last_.data() + objective_.size());
  state[kBestEpoch] = {static_cast<double>(best_.epoch), best_rank_[0], best_rank_[1]};
  return state;
}

Epochs::Rank Epochs::RankOf(const Evaluation& evaluation) const {
  return {measure_ == "accuracy" ? -evaluation.accuracy : 0, evaluation.loss};
}

void Epochs::ScoreStart() {
  if (Validates())
    best_rank_ = RankOf(objective_.Evaluate(start_.data(), objective_.examples().rows.validation));
}

StepResult Epochs::Step() {
  constexpr double kBlowUp = 10;
  StepResult step = method_->Step();
  Snapshot now{WeightsAt(method_->point(), objective_.size()), count() + 1};
  if (!(step.objective <= kBlowUp * reference_) || !now.weights.IsFinite()) {
    state_ = State::kDiverged;
    return {.stalled = true};
  }
  Rank rank = {0, step.objective};
  if (Validates()) {
    const Evaluation held_out =
        objective_.Evaluate(now.data(), objective_.examples().rows.validation);
    const double loss = objective_.unit() * held_out.loss;
    scores_.push_back(measure_ == "accuracy" ? held_out.accuracy
                                             : (measure_ == "rmse" ? std::sqrt(loss) : loss));
    rank = RankOf(held_out);
  }
  objectives_.push_back(objective_.unit() * step.objective);
  last_ = std::move(now);
  if (rank < best_rank_) {
    best_rank_ = rank;
    best_ = last_;
  }
  if (step.stalled) state_ = State::kStalled;
  if (patience_ && count() - best_.epoch >= *patience_) state_ = State::kOutOfPatience;
  step.stalled = state_ != State::kGoing;
  return step;
}

const Snapshot& Epochs::kept() const {
  return Validates() || state_ == State::kDiverged ? best_ : last_;
}

void Epochs::KeepUnfinished() {
  if (Validates() && best_rank_[0] < kInfinity) return;
  Tensor weights = WeightsAt(method_->point(), objective_.size());
  if (!weights.IsFinite()) return;
  (Validates() ? best_ : last_) = {std::move(weights), count()};
}

bool Epochs::FallBack() {
  const float* before = kept().data();
  state_ = State::kDiverged;
  if (best_.data() == before) best_ = start_;
  return best_.data() != before;
}

std::optional<Score> Epochs::ScoreAt(int64_t epoch) const {
  if (epoch < 1 || epoch > std::ssize(scores_)) return std::nullopt;
  return Score{"validation", measure_, scores_[epoch - 1]};
}

void Epochs::StoreCurves(Annex& annex) const {
  if (!objectives_.empty()) annex.arrays[kTrainingCurve] = Tensor::Of(objectives_);
  if (scores_.empty()) return;
  annex.arrays[kValidationCurve] = Tensor::Of(scores_);
  annex.texts[kMeasureText] = {measure_};
}

std::vector<int32_t> SampleOf(TermSpan rows, Index count) {
  std::vector<int32_t> sample(std::min(count, std::ssize(rows)));
  for (size_t k = 0; k < sample.size(); ++k) sample[k] = rows[k * rows.size() / sample.size()];
  return sample;
}

}  // namespace nadir::network
