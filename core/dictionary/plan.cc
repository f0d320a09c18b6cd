#include "core/dictionary/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/dictionary/assessor.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::dictionary {
namespace {

bool SeeksTolerance(const Spec& spec) { return spec.solver.tol && !spec.method.epochs; }

// Enough rows that moving the atoms takes less time than coding them, in processor cycles.
Index DefaultBatch(const Signals& signals, Index atoms) {
  const auto size = static_cast<double>(atoms);
  const double move = size * static_cast<double>(signals.columns()) * (size / 16 + 4);
  const double code = 1e4 + signals.RowEntries() * size / 32;
  const double most = std::max(static_cast<double>(signals.used.size()) / 8, 256.0);
  return 64 * static_cast<Index>(std::clamp(move / code, 256.0, most) / 64);
}

// Each atom should have had about a thousand rows to learn from.
int64_t DefaultEpochs(double rows, Index atoms) {
  const double visits = 1000 * std::max(static_cast<double>(atoms), 100.0);
  return static_cast<int64_t>(std::min(std::ceil(visits / rows), 200.0));
}

absl::Status CheckPlan(const Plan& plan, const Signals& signals) {
  const Index features = signals.columns();
  if (plan.atoms > kMostCells / features) {
    return OptionError("atoms",
                       fmt::format("{} of {} are more than 2^27 numbers; take fewer",
                                   Counted(plan.atoms, "atom"), Counted(features, "feature")));
  }
  if (plan.lambda < 1e-6 * plan.typical_norm) {
    return OptionError("lambda",
                       fmt::format("must be at least 1e-6 of the rows' median norm, which "
                                   "is {:.3g}",
                                   plan.typical_norm));
  }
  return absl::OkStatus();
}

}  // namespace

Index DefaultAtoms(double rows, double features) {
  const double most =
      std::min({2 * features, rows / 8, static_cast<double>(kMostCells) / features});
  return static_cast<Index>(std::clamp(most, 1.0, 256.0));
}

absl::StatusOr<Plan> Plan::Make(const Spec& spec, const Signals& signals, const Model* warm_start) {
  const auto rows = static_cast<double>(signals.used.size());
  Plan plan{.typical_norm = signals.TypicalNorm(), .is_warm = warm_start != nullptr};
  if (plan.typical_norm < 1 / kLargestNorm) {
    return Invalid(
        "the rows' median norm is under {:g}, the least that a dictionary takes; check "
        "their units",
        1 / kLargestNorm);
  }
  if (plan.is_warm) {
    plan.atoms = warm_start->MainFit().annex.Find(kAtoms)->shape[0];
    plan.lambda = warm_start->MainFit().lambda;
    if (spec.learning.atoms.value_or(plan.atoms) != plan.atoms) {
      return OptionError("atoms", fmt::format("the model of --warm-start has {}; leave this out",
                                              Counted(plan.atoms, "atom")));
    }
  } else {
    plan.atoms =
        spec.learning.atoms.value_or(DefaultAtoms(rows, static_cast<double>(signals.columns())));
    // A row's product with a random atom is about its norm over the root of the features.
    plan.lambda = plan.typical_norm * std::min(0.1, 3 / std::sqrt(signals.columns()));
  }
  if (!spec.linear.lambda.empty()) plan.lambda = spec.linear.lambda[0];
  plan.batch = spec.method.batch.value_or(DefaultBatch(signals, plan.atoms));
  plan.epochs = spec.method.epochs.value_or(DefaultEpochs(rows, plan.atoms));
  // Mini-batches would only add noise to a start that is to be refined.
  if (plan.is_warm && SeeksTolerance(spec) && !spec.method.batch) plan.epochs = 0;
  const bool spares_rows = rows >= 1000 && !spec.solver.tol;
  plan.validation =
      spec.learning.validation.value_or(spares_rows ? std::min(0.05, 1000 / rows) : 0);
  NADIR_RETURN_IF_ERROR(CheckPlan(plan, signals));
  return plan;
}

Spec Plan::FillIn(Spec spec) const {
  spec.learning.atoms = atoms;
  spec.learning.validation = validation;
  spec.linear.lambda = {lambda};
  spec.method.batch = batch;
  if (!SeeksTolerance(spec)) spec.method.epochs = epochs;
  return spec;
}

}  // namespace nadir::dictionary
