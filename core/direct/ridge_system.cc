#include "core/direct/ridge_system.h"

#include "core/linalg/products.h"

namespace nadir {
namespace {

// Orthonormal columns that span those of `vectors` up to rounding, by pivoted Gram-Schmidt.
Block SpanOf(Block vectors) {
  for (auto vector : vectors.colwise()) vector.normalize();
  Block basis(vectors.rows(), vectors.cols());
  Index rank = 0;
  for (Index longest = 0; rank < basis.cols(); ++rank) {
    if (vectors.colwise().norm().maxCoeff(&longest) <= 64 * kEpsilon) break;
    auto next = basis.col(rank);
    next = vectors.col(longest);
    AddProduct(basis.leftCols(rank), -InnerProducts(basis.leftCols(rank), next), next);
    next.normalize();
    AddProduct(next, -InnerProducts(next, vectors), vectors);
  }
  return basis.leftCols(rank);
}

}  // namespace

RidgeSystem::RidgeSystem(const Composite& form)
    : variables_(form.size()),
      matrix_(PenalizedColumns(form)),
      free_(FreeColumns(form, 1), /*wants_basis=*/true) {
  const Block& q = free_.q();
  const Block response = matrix_.Weigh(form.loss.response().matrix());
  free_response_ = InnerProducts(q, response);
  Block both(q.rows(), q.cols() + 1);
  both.leftCols(q.cols()) = q;
  both.rightCols(1) = Project(response);
  response_size_ = both.rightCols(1).squaredNorm();
  const Block products = matrix_.Correlate(both);
  overlaps_ = products.leftCols(q.cols());
  b_ = matrix_.IsWide() ? Vector(both.rightCols(1)) : Vector(products.rightCols(1));

  const Design& design = form.design;
  for (const Index j : matrix_.design_columns()) {
    size_ += std::pow(design.IsSparse() ? design.UncenteredNorm(j) : design.norms()[j], 2);
  }
  const Vector free_norms = Gather(design.norms(), free_.matrix().design_columns());
  const double conditioning = (free_norms.asDiagonal() * free_.t()).norm();
  rounding_ = kEpsilon * (512 + 8 * conditioning);
}

Block RidgeSystem::Project(Block vectors) const {
  AddProduct(free_.q(), -InnerProducts(free_.q(), vectors), vectors);
  return vectors;
}

Vector RidgeSystem::Multiply(const Vector& v) const {
  if (IsFormed()) return InnerProducts(gram_, v);
  return matrix_.IsWide() ? Project(matrix_.Multiply(matrix_.Correlate(Project(v))))
                          : matrix_.Correlate(Project(matrix_.Multiply(v)));
}

void RidgeSystem::Form() {
  Block gram = matrix_.Tall().Gram();
  if (matrix_.IsWide()) {
    // (I - Q Q') K (I - Q Q') = K - Q M' - M Q', for M = K Q - Q Q'K Q / 2.
    const Block& q = free_.q();
    Block m = InnerProducts(gram, q);
    AddProduct(q, InnerProducts(q, m) / -2, m);
    AddProduct(q, -m.transpose(), gram);
    AddProduct(m, -q.transpose(), gram);
  } else {
    AddProduct(overlaps_, -overlaps_.transpose(), gram);
  }
  gram_ = std::move(gram);
}

RidgeAnswer RidgeSystem::SolveByCholesky(double l2) const {
  Block shifted = gram_;
  shifted.diagonal().array() += l2;
  Cholesky factor(16 * kEpsilon);
  factor.Append(shifted);
  RidgeAnswer answer{Vector::Zero(b_.size()), b_};
  for (int sweep = 0; sweep < 2; ++sweep) {
    factor.Solve(answer.residual);
    answer.v += answer.residual;
    answer.residual = b_ - Multiply(answer.v) - l2 * answer.v;
  }
  answer.curvature = std::abs(answer.residual.dot(Multiply(answer.residual)));
  return answer;
}

double RidgeSystem::Objective(double alignment, double residual, double l2) const {
  if (matrix_.IsWide()) return (l2 * alignment + residual * residual) / 2;
  return std::max(response_size_ - alignment, kEpsilon * response_size_) / 2;
}

// The objective's gradient is -r, or for wide data -A'r, and its curvature is at least l2.
double RidgeSystem::Gap(double residual, double curvature, double l2) const {
  return (matrix_.IsWide() ? curvature : residual * residual) / (2 * l2);
}

Certificate RidgeSystem::Certify(const RidgeAnswer& answer, double l2) const {
  const auto& [v, residual, curvature] = answer;
  const bool is_wide = matrix_.IsWide();
  const double length = residual.norm();
  const double objective = Objective(v.dot(b_ + residual), length, l2);
  const double norm = std::sqrt(size_);
  const double response_norm = std::sqrt(response_size_ + free_response_.squaredNorm());
  // How far the true residual, and the true objective, may be from these.
  const double doubt = rounding_ * (size_ * v.norm() + (is_wide ? 1 : norm) * response_norm);
  const double error = is_wide ? doubt * (2 * l2 * v.norm() + length + doubt)
                               : rounding_ * std::pow(norm * v.norm() + response_norm, 2);
  const double gap = Gap(length + doubt, std::pow(std::sqrt(curvature) + norm * doubt, 2), l2);
  return {objective, (gap + error) / objective};
}

Block RidgeSystem::Coefficients(const Block& v) const {
  if (!matrix_.IsWide()) return v;
  if (v.cols() == 1 || v.isZero(0)) return matrix_.Correlate(Project(v));
  // The solutions along a path span few dimensions, and only those need the data.
  const Block basis = SpanOf(v);
  Block coefficients = Block::Zero(matrix_.columns(), v.cols());
  AddProduct(matrix_.Correlate(Project(basis)), InnerProducts(basis, v), coefficients);
  return coefficients;
}

Point RidgeSystem::ToPoint(const Vector& coefficients) const {
  Vector free = Vector::Zero(free_.matrix().columns());
  AddProduct(free_.t(), free_response_ - InnerProducts(overlaps_, coefficients), free);
  Vector values = Vector::Zero(variables_);
  const auto place = [&](const WeightedMatrix& part, const double* own) {
    for (const Index j : part.design_columns()) values[j] = *own++;
  };
  place(matrix_, coefficients.data());
  place(free_.matrix(), free.data());
  Point point;
  point.variables.reserve(variables_);
  for (Index j = 0; j < variables_; ++j) {
    if (values[j] != 0) point.variables.push_back(j);
  }
  point.values = Gather(values, point.variables);
  return point;
}

}  // namespace nadir
