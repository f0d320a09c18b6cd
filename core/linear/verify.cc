// Recomputing the certificates of a linear model.
#include "core/api/claims.h"
#include "core/forms/empty_loss.h"
#include "core/linear/family.h"
#include "core/linear/online.h"
#include "core/prediction/check_coefficients.h"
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

// The allowances cover ScoreRounding.
Recheck WithAllowances(const Certificate& found, const Fit& fit, const Instance& instance,
                       double empty_objective) {
  const Composite form = instance.form();
  const double score_rounding = ScoreRounding(instance, fit);
  Recheck recheck{found};
  recheck.objective_allowance =
      kNegligibleObjective * empty_objective +
      score_rounding * (std::sqrt(2 * std::abs(fit.objective)) + score_rounding);
  if (fit.objective > 0) recheck.gap_allowance = 1e-14 * empty_objective / fit.objective;
  // The gradient moves with the scores, and the gap measures it against the L1 weight.
  const double l1 = form.penalty.shape().L1(fit.lambda, 0);
  if (l1 > 0 && form.loss.IsSmooth()) {
    recheck.gap_allowance +=
        std::min(score_rounding * form.design.norms().maxCoeff() / l1, kMostRounding);
  }
  return recheck;
}

}  // namespace

absl::StatusOr<Verification> LinearFamily::Verify(const Model& model,
                                                  const Dataset& dataset) const {
  NADIR_ASSIGN_OR_RETURN(const Prepared prepared, Prepare(model.spec, dataset, IfContinued(model)));
  const Instance& instance = *prepared.instance;
  NADIR_RETURN_IF_ERROR(CheckSameColumns(instance.encoding(), model));
  const double empty_objective = EmptyLoss(instance.form());
  std::vector<Recheck> rechecks;
  for (const Certificate& found : functions_.certify(model, instance)) {
    rechecks.push_back(
        WithAllowances(found, model.path[rechecks.size()], instance, empty_objective));
  }
  return JudgeClaims(model, rechecks);
}

}  // namespace nadir
