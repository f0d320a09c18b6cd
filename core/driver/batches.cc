#include "core/driver/batches.h"

#include <fmt/format.h>

#include "core/types/catalogue.h"
#include "core/types/online_state.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

constexpr const char* kHistory = "batches/history";

}  // namespace

BatchHistory BatchHistory::Of(const Model& model) {
  const std::span<const double> stored = StoredArray(model.state, kHistory, 4);
  if (stored.empty() || !(stored[1] >= 1 && stored[1] < 0x1p62 && stored[2] > 0)) return {};
  return {stored[0], stored[1], stored[2], stored[3]};
}

void BatchHistory::StoreIn(SolverState& state) const {
  state[kHistory] = {batches, rows, weight, mark};
}

bool BatchHistory::IsLast(double batch_mark) const {
  return batches > 0 && std::abs(mark - batch_mark) <= 1e-12 * batch_mark;
}

bool CarriesOn(const Spec& spec, const Model* warm_start) {
  if (warm_start == nullptr || BatchHistory::Of(*warm_start).batches == 0) return false;
  const Spec& old = warm_start->spec;
  return spec.solver.algorithm == warm_start->summary.algorithm && spec.problem == old.problem &&
         PenaltyName(spec) == PenaltyName(old) && spec.svm.squared == old.svm.squared &&
         spec.linear.no_intercept == old.linear.no_intercept &&
         spec.linear.no_standardize == old.linear.no_standardize &&
         spec.svm.standardize == old.svm.standardize;
}

void AnnounceBatch(const BatchHistory& before, double mark, std::string_view how, Model& model) {
  const bool is_new = !before.IsLast(mark);
  const SolverOptions& solver = model.spec.solver;
  if (is_new && !model.spec.method.epochs && !solver.max_iterations && !solver.tol)
    model.spec.method.epochs = 1;
  if (!is_new && before.batches == 1) return;
  model.summary.notes.push_back(fmt::format(
      "Carried on from a model that has seen {}. The objective, the gap and the training scores "
      "are those of this batch of {}{}.",
      Counted(static_cast<int64_t>(before.rows), "row"), Counted(model.summary.rows, "row"), how));
}

}  // namespace nadir
