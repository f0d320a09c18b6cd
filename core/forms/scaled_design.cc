#include "core/forms/scaled_design.h"

#include <algorithm>

#include "core/linalg/conjugate_gradient.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/products.h"

namespace nadir {
namespace {

WeightedMatrix UsedColumns(const Composite& form) {
  Indices columns;
  for (Index j = 0; j < form.design.columns(); ++j) {
    if (!form.penalty.IsPinned(j) || form.penalty.At(j, 0).lower != 0) columns.push_back(j);
  }
  return {form.design, std::move(columns), form.loss.weights()};
}

// A solve with the factor reads side^2 numbers, and conjugate gradients the data some 40 times.
bool FactoringPays(const Design& design, const WeightedMatrix& matrix) {
  const auto side = static_cast<double>(std::min(matrix.rows(), matrix.columns()));
  return !matrix.FavorsIteration() ||
         (matrix.CanFactor() && side * side <= 40 * design.Entries(matrix.design_columns()));
}

Eigen::Map<const Block> InColumns(const Vector& values, Index columns) {
  return {values.data(), values.size() / columns, columns};
}

}  // namespace

ScaledDesign::ScaledDesign(const Composite& form, Scaling scaling)
    : form_(form), matrix_(UsedColumns(form)), factors_(FactoringPays(form.design, matrix_)) {
  Vector scales = Gather(form.design.norms(), matrix_.design_columns());
  if (scaling == Scaling::kUniform) scales.setConstant(scales.lpNorm<Eigen::Infinity>());
  for (double& scale : scales) scale = scale > 0 ? std::exp2(-std::round(std::log2(scale))) : 1;
  scales_ = scales.replicate(form.outputs(), 1);
  for (Index k = 0; k < form.outputs(); ++k) {
    for (const Index j : matrix_.design_columns())
      variables_.push_back(k * form.design.columns() + j);
  }
}

Block ScaledDesign::Scores(const Vector& x) const {
  return form_.Scores(variables_, x.cwiseProduct(scales_));
}

Vector ScaledDesign::Correlate(const Block& duals) const {
  return Flat(form_.design.Correlate(matrix_.design_columns(), duals)).cwiseProduct(scales_);
}

Vector ScaledDesign::Weigh(const Block& scores) const { return Flat(matrix_.Weigh(scores)); }

Block ScaledDesign::Spread(const Vector& u) const {
  return matrix_.Spread(InColumns(u, form_.outputs()));
}

Vector ScaledDesign::GramTimes(const Vector& v) {
  if (v.size() == 0) return v;
  if (factors_) return Flat(InnerProducts(Gram(), InColumns(v, form_.outputs())));
  return IsWide() ? Times(TransposeTimes(v)) : TransposeTimes(Times(v));
}

Vector ScaledDesign::Solve(Vector b, double shift) {
  if (b.size() == 0) return b;
  if (factors_) {
    Eigen::Map<Block> columns(b.data(), b.size() / form_.outputs(), form_.outputs());
    FactorAt(shift).Solve(columns);
    return b;
  }
  constexpr double kGain = 1e-2;
  constexpr Index kMostSteps = 500;
  const auto multiply = [&](const Vector& v) -> Vector { return GramTimes(v) + shift * v; };
  if (last_solution_.size() == 0) last_solution_.setZero(b.size());
  // A new penalty scales the solution, so the start is the last one's best multiple.
  const Vector product = multiply(last_solution_);
  const double curvature = last_solution_.dot(product);
  const double multiple = curvature > 0 ? last_solution_.dot(b) / curvature : 0;
  last_solution_ *= multiple;
  ConjugateGradient solver(multiply, b - multiple * product);
  solver.Run(std::max(kGain * solver.residual().norm(), kEpsilon * b.norm()), kMostSteps);
  return last_solution_ += solver.x();
}

const Block& ScaledDesign::Gram() {
  if (gram_.size() > 0) return gram_;
  if (IsWide()) return gram_ = RowGram();
  gram_ = matrix_.Gram();
  const auto scales = scales_.head(gram_.rows());
  for (Index j = 0; j < gram_.cols(); ++j) gram_.col(j).array() *= scales[j] * scales.array();
  return gram_;
}

Block ScaledDesign::RowGram() const {
  const Vector scales = scales_.head(matrix_.columns());
  if (!matrix_.IsSparse()) {
    const Array& weights = form_.loss.weights();
    Indices rows = Consecutive(weights.size());
    std::erase_if(rows, [&](Index i) { return !(weights[i] > 0); });
    return form_.design.RowGram(rows, matrix_.design_columns(), Gather(weights, rows).cwiseSqrt(),
                                scales, Precision::kDouble);
  }
  Block gram(matrix_.rows(), matrix_.rows());
  for (Index i = 0; i < gram.cols(); ++i) {
    const Vector row = matrix_.Correlate(Vector::Unit(gram.rows(), i));
    gram.col(i) = matrix_.Multiply(row.cwiseProduct(scales.cwiseAbs2()));
  }
  return gram;
}

// An adaptive penalty moves among a few values, so the factors of the last few are kept.
const Cholesky& ScaledDesign::FactorAt(double shift) {
  constexpr Index kCachedNumbers = 16'000'000;
  const auto found = std::find_if(cache_.begin(), cache_.end(),
                                  [&](const Factor& factor) { return factor.shift == shift; });
  if (found != cache_.end()) {
    cache_.splice(cache_.begin(), cache_, found);
    return found->cholesky;
  }
  const Index room = std::clamp<Index>(kCachedNumbers / Gram().size(), 1, 32);
  if (std::ssize(cache_) == room) cache_.pop_back();
  Block shifted = gram_;
  shifted.diagonal().array() += shift;
  Cholesky cholesky(16 * kEpsilon);
  cholesky.Append(shifted);
  ++factorizations_;
  cache_.push_front({shift, std::move(cholesky)});
  return cache_.front().cholesky;
}

}  // namespace nadir
