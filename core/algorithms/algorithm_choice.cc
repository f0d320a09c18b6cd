#include "core/algorithms/algorithm_choice.h"

#include <algorithm>

#include "core/algorithms/algorithms.h"
#include "core/algorithms/quasi_newton.h"
#include "core/algorithms/toolbox.h"
#include "core/direct/direct.h"
#include "core/forms/composite_forms.h"
#include "core/forms/weighted_matrix.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

// The share of the columns that `gradient` pulls harder than the L1 weight; 0 if it is empty.
double PulledShare(const Composite& form, const Vector& gradient, double lambda) {
  const double l1 = form.penalty.shape().L1(lambda, 0);
  if (l1 == 0 || gradient.size() == 0) return 0;
  return (form.penalty.Pulls(gradient).array() > l1).cast<double>().mean();
}

// One Gram matrix of all features, against a few passes over some of them for each lambda. If the
// start pulls most columns, those passes end up forming most of that matrix, at a lower rate.
bool CompressionPays(const Composite& form, const Start& start, std::span<const Goal> goals) {
  const Design& design = form.design;
  const Index features = design.ones();
  if (!form.loss.IsQuadratic() || goals.back().lambda == 0 || features == 0) return false;
  for (Index j = 0; j < features; ++j) {
    if (!form.penalty.IsPenalized(j) && !form.penalty.IsPinned(j)) return false;
  }
  const double pulled = PulledShare(form, start.gradient, goals.back().lambda);
  const auto per_goal = static_cast<Index>(48 + 700 * pulled * pulled);
  return features <= std::min<Index>(4096, 128 + per_goal * std::ssize(goals)) &&
         design.Entries(Consecutive(features)) >= 0.9 * static_cast<double>(features * features);
}

// One Gram matrix of the rows, against several passes over all columns for each lambda.
bool RowSpacePays(const Composite& form, std::span<const Goal> goals) {
  if (form.penalty.shape().L1(1, 0) > 0 || goals.back().lambda == 0 || form.penalty.HasBounds())
    return false;
  const WeightedMatrix matrix = PenalizedColumns(form);
  return matrix.rows() <= std::min<Index>(3000, 600 + 200 * std::ssize(goals)) &&
         form.design.Entries(matrix.design_columns()) >=
             3 * static_cast<double>(form.design.rows() *
                                     (form.design.columns() - matrix.columns() + matrix.rows()));
}

// Newton steps in double precision, on whichever side of the data is the shorter.
std::unique_ptr<Algorithm> MakeNewton(const Composite& form, Start start,
                                      std::span<const Goal> goals) {
  if (RowSpacePays(form, goals)) return MakeRowSpace(form, std::move(start));
  return MakeWorkingSet(form, std::move(start), NewtonStyle::kFastest);
}

}  // namespace

std::string ChooseAlgorithm(const Spec& spec, const Composite& form) {
  if (spec.solver.algorithm.value_or("auto") != "auto") return *spec.solver.algorithm;
  if (form.loss.IsQuadratic() && Obstacle(spec, Demand::kDifferentiable).empty()) {
    return std::string(
        FastestQuadraticAlgorithm(form, FirstLambda(spec), spec.linear.lambda.size() != 1));
  }
  return form.loss.IsSmooth() ? "working-set" : "interior-point";
}

std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, const Composite& form, Start start,
                                         std::span<const Goal> goals) {
  if (name == "interior-point") return MakeSifting(form, std::move(start));
  if (name == "direct" || name == "lanczos")
    return MakeRidge(form, std::move(start), name == "direct");
  if (name == "newton" || name == "prox-newton") {
    return MakeWorkingSet(form, std::move(start), NewtonStyle::kFresh);
  }
  if (name != "working-set") return MakeFromToolbox(name, CompositeForms(form), start);
  if (CompressionPays(form, start, goals)) return MakeCompressed(form, std::move(start));
  if (!QuasiNewtonSuits(form, goals[0].lambda, goals.back().lambda))
    return MakeNewton(form, std::move(start), goals);
  const auto successor = [form, all = std::vector(goals.begin(), goals.end())](Start from) {
    return MakeNewton(form, std::move(from), all);
  };
  return MakeQuasiNewton(form, start, successor);
}

}  // namespace nadir
