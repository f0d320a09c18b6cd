#include "core/graphical/sample.h"

#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::graphical {
namespace {

Vector Shares(std::span<const double> weights) {
  const Vector scaled = AsVector(weights) / AsVector(weights).maxCoeff();
  return scaled / scaled.sum();
}

}  // namespace

absl::Status CheckVariableCount(int64_t variables) {
  if (variables <= kMaxVariables) return absl::OkStatus();
  return Invalid(
      "the input has {} variables, and the limit of the graphical lasso is {}; each column is a "
      "variable, so transpose the matrix if its columns are observations, or leave some out",
      variables, kMaxVariables);
}

absl::StatusOr<std::unique_ptr<Rows>> Rows::Make(const Spec& spec, const Dataset& dataset,
                                                 const Observations& observations,
                                                 std::span<const double> weights) {
  // Squares, and their inverses, stay far from the ends of the range of doubles.
  constexpr double kWidest = 1e120;
  NADIR_ASSIGN_OR_RETURN(EncodedData encoded,
                         Encode(spec, dataset, observations, weights,
                                /*drop_first_levels=*/true, MatrixCheck::kScan));
  NADIR_RETURN_IF_ERROR(CheckVariableCount(encoded.encoding.features));
  std::unique_ptr<Rows> rows(new Rows(spec, std::move(encoded), weights));
  const Design& design = rows->design_;
  for (Index j = 0; j < design.ones(); ++j) {
    const double spread = design.norms()[j] * design.scales()[j];
    if (spread < kWidest && (spread > 1 / kWidest || design.IsConstant(j))) continue;
    return Invalid("column {} has values too {} to square; rescale it by a power of ten",
                   Quoted(rows->encoded_.encoding.FeatureName(j)), spread < 1 ? "small" : "large");
  }
  return rows;
}

Rows::Rows(const Spec& spec, EncodedData encoded, std::span<const double> weights)
    : encoded_(std::move(encoded)),
      weights_(Shares(weights)),
      design_(encoded_.features, weights_, {.center = true, .scale = !spec.linear.no_standardize}) {
}

Block Rows::Moments(std::span<const double> weights) const {
  Block moments(design_.ones(), design_.ones());
  design_.Gram(Consecutive(design_.ones()), Shares(weights), Precision::kDouble, moments);
  return moments;
}

Array Rows::Variances(const Spec& spec) const {
  if (spec.linear.no_standardize) return design_.norms().head(design_.ones()).array().square();
  return Array::Ones(design_.ones());
}

Problem Rows::MakeProblem(const Spec& spec) const {
  Problem problem{.covariance = Moments({weights_.data(), static_cast<size_t>(weights_.size())}),
                  .slack = Array::Zero(design_.ones()),
                  .penalizes_diagonal = !spec.matrix.no_penalize_diagonal,
                  .is_singular = count() <= design_.ones()};
  for (Index j = 0; j < problem.size(); ++j) problem.is_singular |= IsConstant(j);
  if (!spec.linear.no_standardize) problem.covariance.diagonal().setOnes();
  problem.Survey();
  return problem;
}

}  // namespace nadir::graphical
