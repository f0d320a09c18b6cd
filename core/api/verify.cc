#include "core/api/verify.h"

#include "core/api/claims.h"
#include "core/api/family.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The first of a fit's claims that the recheck does not bear out, or empty.
std::string Discrepancy(const Model& model, const Fit& fit, const Recheck& recheck) {
  const Certificate& found = recheck.found;
  const double tolerance = Tolerance(model.spec);
  if (!(std::abs(found.objective - fit.objective) <=
        1e-7 * std::abs(fit.objective) + recheck.objective_allowance)) {
    return fmt::format("the objective is {:.10g}, and the model says {:.10g}", found.objective,
                       fit.objective);
  }
  const SolveStatus status = model.summary.status;
  if (status == SolveStatus::kUnbounded || status == SolveStatus::kInfeasible) {
    return found.RulesOutOptimum() || &fit != &model.path.back()
               ? ""
               : fmt::format("the data does not show the problem to be {}", Name(status));
  }
  const double rounding = 1e-8 + recheck.gap_allowance;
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

Verification JudgeClaims(const Model& model, std::span<const Recheck> rechecks) {
  Verification result;
  for (size_t k = 0; k < rechecks.size(); ++k) {
    const Fit& fit = model.path[k];
    const Certificate& found = rechecks[k].found;
    if (&fit == &model.MainFit()) {
      result.objective = found.objective;
      result.violation = found.violation;
    }
    if (!(std::abs(found.gap) <= std::abs(result.gap))) result.gap = found.gap;
    if (!result.discrepancy.empty()) continue;
    result.discrepancy = Discrepancy(model, fit, rechecks[k]);
    if (!result.discrepancy.empty() && model.path.size() > 1) {
      result.discrepancy = fmt::format("at {}, {}", PlaceOnPath(fit), result.discrepancy);
    }
  }
  result.holds = result.discrepancy.empty();
  return result;
}

absl::StatusOr<Verification> Verify(const Model& model, const Dataset& dataset) {
  NADIR_RETURN_IF_ERROR(CheckModel(model));
  NADIR_RETURN_IF_ERROR(CheckSpec(model.spec));
  return SolverFor(model.spec).Verify(model, Respelled(dataset, ColumnsNamedBy(model)));
}

}  // namespace nadir
