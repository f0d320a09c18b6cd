#include "core/linear/online.h"

#include <fmt/core.h>

#include "core/driver/batches.h"
#include "core/encoding/known.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

bool HasScaling(const Model& model) {
  return !StoredArray(model.state, kCenters, model.encoding.features).empty() &&
         !StoredArray(model.state, kScales, model.encoding.features).empty();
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

bool HasOneLambda(const Spec& spec) {
  return !spec.tuning.cv && !spec.tuning.cv_folds && !spec.linear.path &&
         !spec.linear.lambda_min_ratio && spec.linear.lambda.size() <= 1;
}

}  // namespace

const Model* ModelToContinue(const Spec& spec, const Model* warm_start) {
  return CarriesOn(spec, warm_start) && HasScaling(*warm_start) && HasOneLambda(spec) ? warm_start
                                                                                      : nullptr;
}

const Model* IfContinued(const Model& model) {
  return BatchHistory::Of(model).batches > 1 && HasScaling(model) ? &model : nullptr;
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
  const BatchHistory history = BatchHistory::Of(earlier);
  model.state[kBatchWeight] = {MeanWeight(prepared) / history.weight};
  AnnounceBatch(history, Mark(prepared), " alone, with the columns scaled as they were at first",
                model);
}

void EndBatch(const Model* earlier, const Prepared& prepared, Model& model) {
  if (!model.state.contains(kStepCount)) return;
  if (!HasOneLambda(model.spec) || model.path.size() > 1) return model.state.clear();
  model.state.erase(kBatchWeight);
  if (earlier != nullptr) model.encoding.marker_means = earlier->encoding.marker_means;
  prepared.instance->StoreScaling(model.state);
  BatchHistory history = earlier != nullptr ? BatchHistory::Of(*earlier)
                                            : BatchHistory{.weight = MeanWeight(prepared)};
  const double mark = Mark(prepared);
  if (!history.IsLast(mark)) {
    ++history.batches;
    history.rows += static_cast<double>(prepared.instance->used_rows());
  }
  history.mark = mark;
  history.StoreIn(model.state);
}

}  // namespace nadir
