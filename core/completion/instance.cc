#include "core/completion/instance.h"

#include <absl/algorithm/container.h>

#include "core/completion/handover.h"
#include "core/completion/roles.h"
#include "core/completion/spreads.h"
#include "core/driver/driver.h"
#include "core/forms/weighted_matrix.h"
#include "core/nuclear/formulations.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// A lambda that the user gives is in the data's units, so only one that we choose can be in others.
void SettleUnits(LowRankInstance& instance) {
  Spec& spec = instance.spec;
  if (spec.svm.standardize || spec.linear.no_standardize || spec.matrix.no_center ||
      spec.matrix.offset_shrinkage || IsRatings(spec) || IsBounded(spec) ||
      !HasUnlikeColumns(instance.given.entries)) {
    return;
  }
  spec.svm.standardize = spec.linear.lambda.empty();
  instance.notes.emplace_back(
      spec.svm.standardize
          ? "The columns differ widely in spread, so they were standardised. To solve again at "
            "this "
            "lambda, add --standardize; --no-standardize keeps the data's units."
          : "The columns differ widely in spread, so the narrow ones are filled in badly. Add "
            "--standardize, or leave out --lambda.");
}

absl::Status ReadCompletion(const Dataset& dataset, LowRankInstance& instance) {
  NADIR_ASSIGN_OR_RETURN(instance.spec, WithRoles(instance.spec, dataset));
  const Spec& spec = instance.spec;
  NADIR_ASSIGN_OR_RETURN(instance.given, ReadGivenMatrix(spec, dataset));
  const KnownEntries& entries = instance.given.entries;
  instance.rows = entries.rows;
  instance.columns = entries.columns;
  instance.notes = std::move(instance.given.notes);
  SettleUnits(instance);
  if (ChoosesLambda(spec) && entries.size() < 2)
    return Invalid("only one entry is known, so none can be held out; give --lambda V alone");
  if (KeepsFactors(spec) ||
      static_cast<double>(entries.rows * entries.columns) <= kMostDenseEntries)
    return absl::OkStatus();
  return Invalid("{} works on the whole matrix, and {} x {} is over {:.0f} entries; leave it out",
                 IsBounded(spec) ? "--epsilon" : "--algorithm " + *spec.solver.algorithm,
                 entries.rows, entries.columns, kMostDenseEntries);
}

absl::Status ReadMap(const Dataset& dataset, LowRankInstance& instance) {
  instance.rows = static_cast<Index>(instance.spec.matrix.shape[0]);
  instance.columns = static_cast<Index>(instance.spec.matrix.shape[1]);
  const Index cells = instance.rows * instance.columns;
  if (static_cast<double>(cells) > kMostDenseEntries)
    return OptionError("shape", fmt::format("has over {:.0f} entries", kMostDenseEntries));
  Dataset widened = dataset;  // A sparse file need not reach the last column.
  if (auto* sparse = std::get_if<SparseMatrix>(&widened.matrix))
    sparse->columns = std::max(sparse->columns, cells);
  NADIR_ASSIGN_OR_RETURN(instance.map, Prepare(instance.spec, widened));
  const Encoding& encoding = instance.map.instance->encoding();
  if (encoding.features != cells) {
    return OptionError("shape",
                       fmt::format("{} x {} is {} entries, but the input has {} columns; it "
                                   "needs one for each entry, row by row",
                                   instance.rows, instance.columns, cells, encoding.features));
  }
  const double response = AsVector(instance.map.observations.response).cwiseAbs().maxCoeff();
  const double map = instance.map.instance->form().design.norms().head(cells).maxCoeff();
  for (const double scale : {response, map}) {
    if (scale == 0 || (scale >= kLeastDenseScale && scale <= kMostDenseScale)) continue;
    return Invalid(
        "the input or the response has numbers of size {:.3g}; rescale them to between {} and {}",
        scale, kLeastDenseScale, kMostDenseScale);
  }
  instance.notes = instance.map.observations.notes;
  return absl::OkStatus();
}

}  // namespace

bool KeepsFactors(const Spec& spec) {
  return IsCompletion(spec) && !IsBounded(spec) &&
         AlgorithmOr(spec, kAlternatingLeastSquares) == kAlternatingLeastSquares;
}

bool MayHandOver(const Spec& spec, double cells) {
  return KeepsFactors(spec) && !NamesAlgorithm(spec) && !spec.matrix.rank &&
         cells <= kMostCellsToHandOver;
}

Index MostRank(const Spec& spec, Index rows, Index columns) {
  const Index most = spec.matrix.rank.value_or(std::max<Index>((1 << 25) / (rows + columns), 100));
  // A cap that cannot bind is none.
  return KeepsFactors(spec) && most < std::min(rows, columns) ? most
                                                              : PenalizedSettings().most_rank;
}

std::vector<double> LambdasOf(const Spec& spec) {
  return IsBounded(spec) ? std::vector{0.0} : LambdaPath(spec, 0, /*count=*/0, 0);
}

Posed::Posed(const Spec& spec, const KnownEntries& entries, const Vector& tolerances,
             const PenalizedSettings& settings) {
  if (IsBounded(spec)) {
    tolerances_ = std::make_unique<Vector>(tolerances);
    if (spec.recovery.epsilon) tolerances_->setConstant(entries.size(), *spec.recovery.epsilon);
    main_ = BoundedCompletion(entries, *tolerances_, settings.tolerance);
  } else {
    main_ = PenalizedCompletion(entries, settings);
  }
  if (!IsBounded(spec) && !KeepsFactors(spec)) {
    certifier_ = std::move(main_);
    main_ = DenseCompletion(entries, *certifier_, settings.tolerance);
  }
  NameAlgorithm(spec);
}

Posed::Posed(const Spec& spec, const Instance& map, double tolerance)
    : form_(std::make_unique<Composite>(map.form())),
      main_(GeneralLowRank(*form_, static_cast<Index>(spec.matrix.shape[0]),
                           static_cast<Index>(spec.matrix.shape[1]), tolerance)) {
  NameAlgorithm(spec);
  if (NamesAlgorithm(spec) || algorithm_ != "admm" || spec.linear.lambda.size() != 1) return;
  // On a large dense map, FISTA is often done in the time of ADMM's first few factors.
  constexpr double kFactors = 3;
  constexpr double kFewestSteps = 75;
  const double steps = kFactors * PenalizedColumns(*form_).FactoringSteps();
  if (form_->design.IsSparse() || steps < kFewestSteps) return;
  algorithm_ = "fista";
  trial_steps_ = static_cast<Index>(steps);
}

void Posed::NameAlgorithm(const Spec& spec) {
  algorithm_ = AlgorithmOr(spec, main_->FastestAlgorithm());
}

absl::StatusOr<LowRankInstance> LowRankInstance::Read(const Spec& spec, const Dataset& dataset) {
  LowRankInstance instance{spec};
  NADIR_RETURN_IF_ERROR(IsCompletion(spec) ? ReadCompletion(dataset, instance)
                                           : ReadMap(dataset, instance));
  return instance;
}

Posed LowRankInstance::Pose(double tolerance) const {
  if (!IsCompletion(spec)) return {spec, *map.instance, tolerance};
  return {spec, given.entries, given.tolerances, {tolerance, MostRank(spec, rows, columns)}};
}

absl::Status LowRankInstance::CheckSameMatrix(const Model& model, std::string_view what) const {
  if (model.spec.problem != spec.problem)
    return Invalid("{} is a model of {}, and not of {}", what, model.spec.problem, spec.problem);
  const Index its_rows = model.annex.Find("row_offset")->size();
  const Index its_columns = model.annex.Find("column_offset")->size();
  if (its_rows != rows || its_columns != columns) {
    return Invalid(
        "{} is of a {} x {} matrix, and the input of one that is {} x {}; they must agree", what,
        its_rows, its_columns, rows, columns);
  }
  const auto agree = [&](std::string_view name, const std::vector<std::string>& ids) {
    const std::span<const std::string> its = model.annex.Texts(name);
    return its.empty() || ids.empty() || absl::c_equal(its, ids);
  };
  if (agree("row_ids", given.row_ids) && agree("column_ids", given.column_ids))
    return absl::OkStatus();
  return Invalid(
      "{} has other rows or columns than the input, or has them in another order; they "
      "must agree",
      what);
}

}  // namespace nadir
