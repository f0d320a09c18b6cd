#include "core/svm/warm_start.h"

#include <algorithm>
#include <charconv>

#include "core/driver/batches.h"
#include "core/encoding/known.h"
#include "core/types/catalogue.h"
#include "core/types/online_state.h"
#include "core/types/status.h"

namespace nadir::svm {
namespace {

// A number that other rows are most unlikely to share.
double MarkOf(const Training& training) {
  double mark = 0;
  for (const Index i : training.rows) {
    double sum = 1 + training.classes[i] + training.weights[i];
    ForEachInRow(training.features, i, [&](Index j, double value) { sum += value * (1 + j % 7); });
    mark += std::abs(sum) * static_cast<double>(1 + i % 101);
  }
  return mark;
}

// The fit with its coefficients on other features.
Fit Moved(const Fit& old, std::span<const int64_t> places, Index features) {
  std::vector<std::pair<int64_t, double>> terms;
  for (size_t s = 0; s < old.indices.size(); ++s) {
    const auto [duel, j] = std::lldiv(old.indices[s], std::ssize(places));
    if (places[j] >= 0) terms.emplace_back(duel * features + places[j], old.values[s]);
  }
  if (!std::ranges::is_sorted(terms)) std::sort(terms.begin(), terms.end());
  Fit fit{.intercept = old.intercept, .annex = old.annex};
  for (const auto& [index, value] : terms) {
    fit.indices.push_back(index);
    fit.values.push_back(value);
  }
  return fit;
}

std::string Misfit(const Model& model, const Spec& spec, const Training& training,
                   std::span<const int64_t> places) {
  if (model.spec.problem != spec.problem) return "is one of " + model.spec.problem;
  if (model.encoding.labels != training.encoding.labels) return "has other classes";
  if (Duels(model).is_pairwise() != training.duels.is_pairwise()) return "has another --multiclass";
  if (HasKernel(model.spec) != HasKernel(spec))
    return HasKernel(spec) ? "is linear" : "has a kernel";
  if (std::ranges::all_of(places, [](int64_t j) { return j < 0; }))
    return "has none of this input's columns";
  const bool is_dense = training.encoding.kind == InputKind::kDense;
  return is_dense && model.encoding.features != training.encoding.features
             ? "has another number of columns"
             : "";
}

}  // namespace

absl::StatusOr<std::vector<Point>> WarmStarts(const Model& model, const Spec& spec,
                                              const Training& training) {
  const std::vector<int64_t> places = FeaturePlaces(model.encoding, training.encoding);
  if (const std::string misfit = Misfit(model, spec, training, places); !misfit.empty())
    return Invalid("warm_start: that model {}; give an SVM like this one, or none", misfit);
  const Fit fit = Moved(model.MainFit(), places, training.features.columns);
  const bool may_have_same_rows = model.summary.rows == std::ssize(training.rows);
  std::vector<Point> points;
  for (Index d = 0; d < training.duels.size(); ++d) {
    Point& point = points.emplace_back(PointOf(spec, training, fit, d));
    if (!may_have_same_rows) point.dual = Vector();
    if (!point.values.allFinite()) point = {};
  }
  return points;
}

void PackStates(std::span<const SolverState> states, SolverState& packed) {
  for (size_t d = 0; d < states.size(); ++d) {
    for (const auto& [name, values] : states[d]) {
      packed[fmt::format("{}:{}", d, name)] = values;
      // A client sends a warm start's state along only if it has this entry.
      if (name == kStepCount) packed[name] = values;
    }
  }
}

std::vector<SolverState> UnpackStates(const SolverState& packed, Index duels) {
  std::vector<SolverState> states(duels);
  for (const auto& [name, values] : packed) {
    Index duel = -1;
    const char* rest = std::from_chars(name.data(), name.data() + name.size(), duel).ptr;
    if (duel >= 0 && duel < duels && *rest == ':') states[duel][rest + 1] = values;
  }
  return states;
}

bool LearnsOnline(const Spec& spec, const Duels& duels) {
  return Applies(*FindOption("epochs"), spec.solver.algorithm.value_or("auto")) &&
         spec.svm.c.size() <= 1 && !spec.tuning.cv && !spec.tuning.cv_folds && !duels.is_pairwise();
}

const Model* ModelToContinue(const Spec& spec, const Model* warm_start) {
  if (!CarriesOn(spec, warm_start)) return nullptr;
  const Duels duels(spec, std::ssize(warm_start->encoding.labels));
  return LearnsOnline(spec, duels) ? warm_start : nullptr;
}

const Model* IfContinued(const Model& model) {
  return BatchHistory::Of(model).batches > 1 ? &model : nullptr;
}

std::vector<SolverState> BeginBatch(const Model* earlier, const Training& training, Model& model) {
  const BatchHistory before = earlier != nullptr ? BatchHistory::Of(*earlier) : BatchHistory();
  const double mark = MarkOf(training);
  const auto rows = static_cast<double>(training.rows.size());
  const BatchHistory now =
      before.IsLast(mark) ? before
                          : BatchHistory{before.batches + 1, before.rows + rows,
                                         before.weight + AsVector(training.weights).sum(), mark};
  now.StoreIn(model.state);
  if (earlier == nullptr) return {};
  AnnounceBatch(before, mark, ", weighted to stand for all the rows so far", model);
  std::vector<SolverState> states = UnpackStates(earlier->state, training.duels.size());
  for (SolverState& state : states) {
    state = MovedState(state, earlier->encoding, training.encoding, /*outputs=*/1);
    state[kBatchWeight] = {AsVector(training.weights).sum() / rows / (now.weight / now.rows)};
  }
  return states;
}

void WeighBatch(const Model& model, Training& training) {
  if (IfContinued(model) == nullptr) return;
  const double factor = BatchHistory::Of(model).weight / AsVector(training.weights).sum();
  for (double& weight : training.weights) weight *= factor;
}

}  // namespace nadir::svm
