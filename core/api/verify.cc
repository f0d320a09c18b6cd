#include "core/api/verify.h"

#include "core/api/families.h"
#include "core/driver/driver.h"
#include "core/forms/empty_loss.h"
#include "core/linear/online.h"
#include "core/types/column_names.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The most of a gap that rounding in the gradient may excuse.
constexpr double kMostRounding = 1e-4;

// About the norm of what rounding the coefficients, into the data's units and back, adds to the
// scores.
double ScoreRounding(const Instance& instance, const Fit& fit) {
  const Composite form = instance.form();
  double size = AsVector(fit.intercept).lpNorm<Eigen::Infinity>();
  for (size_t s = 0; s < fit.indices.size(); ++s) {
    size += std::abs(fit.values[s] * form.design.centers()[fit.indices[s] % form.design.ones()]);
  }
  return 2 * form.ScoreRounding(instance.FromFit(fit)) + kEpsilon * size;
}

// The first of a fit's claims that the recomputed certificate does not bear out, or empty. The
// allowances cover ScoreRounding.
std::string Discrepancy(const Model& model, const Fit& fit, const Certificate& found,
                        const Instance& instance, double empty_objective) {
  const Composite form = instance.form();
  const double score_rounding = ScoreRounding(instance, fit);
  const double tolerance = model.spec.solver.tol.value_or(kDefaultTolerance);
  if (!(std::abs(found.objective - fit.objective) <=
        1e-7 * std::abs(fit.objective) + kNegligibleObjective * empty_objective +
            score_rounding * (std::sqrt(2 * std::abs(fit.objective)) + score_rounding))) {
    return fmt::format("the objective is {:.10g}, and the model says {:.10g}", found.objective,
                       fit.objective);
  }
  const SolveStatus status = model.summary.status;
  if (status == SolveStatus::kUnbounded || status == SolveStatus::kInfeasible) {
    return found.RulesOutOptimum() || &fit != &model.path.back()
               ? ""
               : fmt::format("the data does not show the problem to be {}", Name(status));
  }
  double rounding =
      1e-2 * kDefaultTolerance + (fit.objective > 0 ? 1e-14 * empty_objective / fit.objective : 0);
  // The gradient moves with the scores, and the gap measures it against the L1 weight.
  const double l1 = form.penalty.shape().L1(fit.lambda, 0);
  if (l1 > 0 && form.loss.IsSmooth()) {
    rounding += std::min(score_rounding * form.design.norms().maxCoeff() / l1, kMostRounding);
  }
  if (!(std::abs(found.gap) <= 1.01 * std::abs(fit.gap) + 1e-2 * tolerance + rounding)) {
    return fmt::format("the gap is {:.3g}, and the model says {:.3g}", found.gap, fit.gap);
  }
  const bool claims_optimum = status == SolveStatus::kOptimal || status == SolveStatus::kStationary;
  if (claims_optimum && !found.Meets(1.01 * tolerance + rounding)) {
    return fmt::format("the data does not show the model to be {}", Name(status));
  }
  return "";
}

}  // namespace

absl::StatusOr<Verification> Verify(const Model& model, const Dataset& given) {
  NADIR_RETURN_IF_ERROR(CheckModel(model));
  NADIR_RETURN_IF_ERROR(CheckSpec(model.spec));
  const Dataset dataset = Respelled(given, ColumnsNamedBy(model));
  NADIR_ASSIGN_OR_RETURN(const Prepared prepared, Prepare(model.spec, dataset, IfContinued(model)));
  const Instance& instance = *prepared.instance;
  const Encoding& encoding = instance.encoding();
  if (encoding.labels != model.encoding.labels || encoding.features != model.encoding.features ||
      (encoding.kind == InputKind::kTable &&
       encoding.FeatureNames() != model.encoding.FeatureNames())) {
    return Invalid(
        "this input has other columns, levels or labels than the model; verify needs the data that "
        "the model was fitted on");
  }

  const std::vector<Certificate> certificates = FunctionsFor(model.spec).certify(model, instance);
  const double empty_objective = EmptyLoss(instance.form());
  Verification result;
  for (size_t k = 0; k < certificates.size(); ++k) {
    const Fit& fit = model.path[k];
    const Certificate& found = certificates[k];
    if (&fit == &model.MainFit()) {
      result.objective = found.objective;
      result.violation = found.violation;
    }
    if (!(std::abs(found.gap) <= std::abs(result.gap))) result.gap = found.gap;
    if (!result.discrepancy.empty()) continue;
    result.discrepancy = Discrepancy(model, fit, found, instance, empty_objective);
    if (!result.discrepancy.empty() && model.path.size() > 1) {
      result.discrepancy = fmt::format("at lambda {:.6g}, {}", fit.lambda, result.discrepancy);
    }
  }
  result.holds = result.discrepancy.empty();
  return result;
}

}  // namespace nadir
