#include "core/assimilation/family.h"

#include "core/assimilation/correlation.h"
#include "core/assimilation/readings.h"
#include "core/assimilation/system.h"
#include "core/assimilation/tape.h"
#include "core/types/assimilation.h"

namespace nadir {
namespace {

// Of what is made from an attached matrix: compressed rows both ways, or a factor.
double MatrixBytes(const Annex& annex, std::string_view option) {
  const absl::StatusOr<Attachment> matrix = FindAttachment(annex, option);
  if (!matrix.ok()) return 0;
  const auto numbers = static_cast<double>(matrix->numbers.size());
  return numbers * (matrix->sparse && option != "step_matrix" ? 100 : 24);
}

}  // namespace

double AssimilationSolver::SolveBytes(const Spec& spec, const Dataset& dataset,
                                      int /*threads*/) const {
  const auto grid = assimilation::GridOf(spec.assimilation, dataset.annex);
  if (!grid.ok()) return 0;
  const double state = 8 * static_cast<double>(grid->size());
  const auto steps = static_cast<double>(assimilation::LastStep(spec, dataset));
  const double control = state * (spec.assimilation.model_sigma ? steps + 1 : 1);
  const double tape =
      spec.assimilation.model != assimilation::kLorenz96
          ? 0
          : std::max(assimilation::kWholeTapeBytes, state * 2 * (std::sqrt(steps) + 1));
  const double controls = 30 + 2 * static_cast<double>(spec.method.history.value_or(10));
  return controls * control + 2 * tape + 128 * static_cast<double>(dataset.rows) + 128 * steps +
         MatrixBytes(dataset.annex, "step_matrix") +
         MatrixBytes(dataset.annex, "background_covariance");
}

double AssimilationSolver::PredictionBytes(const Model& model, const Dataset& dataset,
                                           const PredictOptions& options) const {
  const Tensor* state = model.annex.Find(assimilation::kState);
  const double variables = state != nullptr ? static_cast<double>(state->size()) : 0;
  return variables * 24 * (1 + static_cast<double>(options.steps.value_or(0))) +
         64 * static_cast<double>(dataset.rows) + MatrixBytes(model.annex, "step_matrix");
}

const FamilySolver& BuiltInAssimilationSolver() {
  static const AssimilationSolver kSolver;
  return kSolver;
}

}  // namespace nadir
