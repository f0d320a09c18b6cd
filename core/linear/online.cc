#include "core/linear/online.h"

#include <fmt/core.h>

#include "core/encoding/known.h"
#include "core/types/catalogue.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr const char* kHistory = "batches/history";

// What is kept about the rows so far.
struct History {
  double batches = 0;
  double rows = 0;
  double first_weight = 0;  // The mean over the first batch.
  double mark = 0;          // Of the last batch.
};

std::optional<History> HistoryOf(const Model& model) {
  const std::span<const double> stored = StoredArray(model.state, kHistory, 4);
  if (stored.empty() || !(stored[1] >= 1 && stored[1] < 0x1p62 && stored[2] > 0) ||
      StoredArray(model.state, kCenters, model.encoding.features).empty() ||
      StoredArray(model.state, kScales, model.encoding.features).empty()) {
    return std::nullopt;
  }
  return History{stored[0], stored[1], stored[2], stored[3]};
}

double MeanWeight(const Prepared& prepared) {
  return AsVector(prepared.observations.weights).sum() /
         static_cast<double>(prepared.instance->used_rows());
}

// A number that other rows are most unlikely to share.
double Mark(const Prepared& prepared) {
  const Composite form = prepared.instance->form();
  const Array wave = Array::LinSpaced(form.design.rows(), 1, 2).sqrt() * form.loss.weights();
  const Indices columns = Consecutive(std::min<Index>(form.design.ones(), 16));
  const Vector mixed = form.design.Multiply(columns, Vector::LinSpaced(std::ssize(columns), 1, 2));
  return (wave * (AsVector(prepared.observations.response).array() + mixed.array()).abs()).sum() +
         form.design.norms().mean() + static_cast<double>(form.design.rows());
}

bool IsSameBatch(const History& history, double mark) {
  return std::abs(history.mark - mark) <= 1e-12 * mark;
}

bool HasOneLambda(const Spec& spec) {
  return !spec.tuning.cv && !spec.tuning.cv_folds && !spec.linear.path &&
         !spec.linear.lambda_min_ratio && spec.linear.lambda.size() <= 1;
}

}  // namespace

const Model* ModelToContinue(const Spec& spec, const Model* warm_start) {
  if (warm_start == nullptr || !HistoryOf(*warm_start)) return nullptr;
  const Spec& old = warm_start->spec;
  const bool is_alike = spec.solver.algorithm == warm_start->summary.algorithm &&
                        spec.problem == old.problem && PenaltyName(spec) == PenaltyName(old) &&
                        spec.linear.no_intercept == old.linear.no_intercept &&
                        spec.linear.no_standardize == old.linear.no_standardize;
  return is_alike && HasOneLambda(spec) ? warm_start : nullptr;
}

const Model* IfContinued(const Model& model) {
  return HistoryOf(model).value_or(History()).batches > 1 ? &model : nullptr;
}

Spec ContinuedSpec(Spec spec, const Model* earlier) {
  if (earlier == nullptr) return spec;
  if (spec.linear.lambda.empty() && PenaltyName(spec) != "none")
    spec.linear.lambda = {earlier->MainFit().lambda};
  if (!spec.linear.delta) spec.linear.delta = earlier->spec.linear.delta;
  return spec;
}

SolverState CarriedState(const Model& earlier, const Instance& instance) {
  return MovedState(earlier.state, earlier.encoding, instance.encoding(),
                    instance.form().outputs());
}

void BeginBatch(const Model& earlier, const Prepared& prepared, Model& model) {
  const History history = HistoryOf(earlier).value_or(History());
  model.state[kBatchWeight] = {MeanWeight(prepared) / history.first_weight};
  const bool is_new = !IsSameBatch(history, Mark(prepared));
  const SolverOptions& solver = model.spec.solver;
  if (is_new && !model.spec.method.epochs && !solver.max_iterations && !solver.tol)
    model.spec.method.epochs = 1;
  if (!is_new && history.batches == 1) return;
  const int64_t rows = prepared.instance->used_rows();
  model.summary.notes.push_back(fmt::format(
      "Carried on from a model that has seen {}. The objective, the gap and the training scores "
      "are those of this batch of {} alone, with the columns scaled as they were at first.",
      Counted(static_cast<int64_t>(history.rows), "row"), Counted(rows, "row")));
}

void EndBatch(const Model* earlier, const Prepared& prepared, Model& model) {
  if (!model.state.contains(kStepCount)) return;
  if (!HasOneLambda(model.spec) || model.path.size() > 1) return model.state.clear();
  model.state.erase(kBatchWeight);
  if (earlier != nullptr) model.encoding.marker_means = earlier->encoding.marker_means;
  prepared.instance->StoreScaling(model.state);
  History history = earlier != nullptr ? HistoryOf(*earlier).value_or(History())
                                       : History{.first_weight = MeanWeight(prepared)};
  const double mark = Mark(prepared);
  if (!IsSameBatch(history, mark)) {
    ++history.batches;
    history.rows += static_cast<double>(prepared.instance->used_rows());
  }
  model.state[kHistory] = {history.batches, history.rows, history.first_weight, mark};
}

}  // namespace nadir
