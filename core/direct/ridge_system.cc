#include "core/direct/ridge_system.h"

#include "core/direct/products.h"

namespace nadir {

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

Vector RidgeSystem::SolveByCholesky(double l2) const {
  Block shifted = gram_;
  shifted.diagonal().array() += l2;
  Cholesky factor(16 * kEpsilon);
  factor.Append(shifted);
  Vector v = b_;
  factor.Solve(v);
  Vector correction = b_ - Multiply(v) - l2 * v;
  factor.Solve(correction);
  return v + correction;
}

double RidgeSystem::Objective(const Lanczos::Estimate& estimate, double l2) const {
  if (matrix_.IsWide()) return (l2 * estimate.alignment + estimate.residual) / 2;
  return std::max(response_size_ - estimate.alignment, kEpsilon * response_size_) / 2;
}

double RidgeSystem::Gap(const Lanczos::Estimate& estimate, double l2) const {
  return (matrix_.IsWide() ? estimate.curvature : estimate.residual) / (2 * l2);
}

std::vector<Point> RidgeSystem::Points(const Block& v) const {
  const Block penalized = matrix_.IsWide() ? matrix_.Correlate(Project(v)) : v;
  Block free = Block::Zero(free_.matrix().columns(), v.cols());
  AddProduct(free_.t(), (-InnerProducts(overlaps_, penalized)).colwise() + free_response_, free);
  std::vector<Point> points;
  Vector values = Vector::Zero(variables_);
  const auto place = [&](const WeightedMatrix& part, const double* own) {
    for (const Index j : part.design_columns()) values[j] = *own++;
  };
  for (Index b = 0; b < v.cols(); ++b) {
    place(matrix_, penalized.col(b).data());
    place(free_.matrix(), free.col(b).data());
    points.push_back(Point::Of(values));
  }
  return points;
}

}  // namespace nadir
