#include "core/margin/band_system.h"

#include <algorithm>

#include "core/linalg/conjugate_gradient.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

Indices Without(const Indices& these, const Indices& those) {
  Indices rest;
  std::set_difference(these.begin(), these.end(), those.begin(), those.end(),
                      std::back_inserter(rest));
  return rest;
}

// Between the data's own coordinates and those measured from the centre.
Vector CenteredForce(const SignedRows& matrix, Vector force) {
  force.head(matrix.center().size()) -= force[matrix.features()] * matrix.center();
  return force;
}
Vector UncenteredStep(const SignedRows& matrix, Vector step) {
  step[matrix.features()] -= matrix.Shift(step);
  return step;
}

}  // namespace

double BandSystem::GramWork(const SignedRows& matrix, double rows) {
  const double length = matrix.entries() / static_cast<double>(matrix.rows());
  const double size = std::min(rows, static_cast<double>(matrix.features()));
  if (!matrix.IsSparse()) return rows * length * (size / 60 + 1);
  return rows * length * (size < rows ? length : size) / 2;
}

bool BandSystem::IsByRows() const {
  constexpr Index kAlwaysCheap = 200;
  return matrix_.features() > kLargestFactor ||
         (matrix_.features() > kAlwaysCheap && 5 * std::ssize(band_) < 4 * matrix_.features());
}

double BandSystem::Drag() const { return 1e-8 / (matrix_.typical_square() + 1 / scale_); }

Vector BandSystem::Solve(Indices band, double stiffness, Vector b) {
  constexpr double kFewSteps = 12;
  constexpr Index kMostSteps = 300;
  band_ = std::move(band);
  scale_ = stiffness;
  stiffness_ = stiffness * Pick(form_.weights(), band_);
  b = CenteredForce(matrix_, std::move(b));

  const auto rows = static_cast<double>(band_.size());
  const auto size = IsByRows() ? rows : static_cast<double>(matrix_.features());
  const double step_work = (matrix_.IsSparse() ? 2 : 0.6) * rows *
                               (matrix_.entries() / static_cast<double>(matrix_.rows()) + 10) +
                           6 * static_cast<double>(b.size());
  const double steps = (GramWork(matrix_, rows) + FactorWork(size) - iterated_work_) / step_work;
  Vector d;
  if (size > kLargestFactor) {
    Iterate(b, kMostSteps, /*may_guess=*/true, d);
    return UncenteredStep(matrix_, std::move(d));
  }
  if (steps >= kFewSteps) {
    const Index taken = Iterate(b, static_cast<Index>(steps), /*may_guess=*/false, d);
    // A factor would be due at each step, but most of a Gram matrix only once.
    iterated_work_ += std::max(static_cast<double>(taken) * step_work - FactorWork(size), 0.0);
    if (taken < static_cast<Index>(steps)) return UncenteredStep(matrix_, std::move(d));
  }
  if (steps >= kFewSteps) iterated_work_ = kInfinity;
  if (Factor() < 1e8) return UncenteredStep(matrix_, SolveFactored(std::move(b)));
  ConjugateGradient solver([&](const Vector& v) { return Multiply(v); }, b,
                           [&](const Vector& residual) { return SolveFactored(residual); });
  solver.Run(1e-6 * b.norm(), 5);
  if (solver.x().isZero(0)) Iterate(b, kMostSteps, /*may_guess=*/true, d);
  return UncenteredStep(matrix_, solver.x().isZero(0) ? d : solver.x());
}

Vector BandSystem::Multiply(const Vector& d) const {
  const Index last = matrix_.features();
  Vector product = CenteredForce(
      matrix_,
      matrix_.Combine(band_, stiffness_ * matrix_.Times(band_, UncenteredStep(matrix_, d))));
  product.head(last) += d.head(last);
  product[last] += Drag() * d[last];
  return product;
}

Vector BandSystem::Diagonal() const {
  Vector diagonal = Vector::Ones(matrix_.features() + 1);
  Vector scratch(matrix_.ScratchSize());
  for (Index k = 0; k < stiffness_.size(); ++k) {
    const Row row = matrix_.Read(band_[k], scratch.data());
    if (row.columns == nullptr) {
      diagonal.head(row.size) += stiffness_[k] * scratch.head(row.size).cwiseAbs2();
      continue;
    }
    for (Index e = 0; e < row.size; ++e)
      diagonal[row.columns[e]] += stiffness_[k] * row.values[e] * row.values[e];
  }
  diagonal[matrix_.features()] = stiffness_.sum() + Drag();
  return diagonal;
}

Index BandSystem::Iterate(const Vector& b, Index most_steps, bool may_guess, Vector& d) const {
  const Vector inverse = Diagonal().cwiseInverse();
  ConjugateGradient solver(
      [&](const Vector& v) { return Multiply(v); }, b,
      [&](const Vector& residual) -> Vector { return inverse.cwiseProduct(residual); });
  const auto size = [&](const Vector& residual) { return inverse.dot(residual.cwiseAbs2()); };
  const double first_size = size(b);
  double gain = 0;
  Index steps = 0;
  while (steps < most_steps && solver.Step()) {
    CheckInterrupt();
    ++steps;
    const double earlier = std::exchange(gain, solver.x().dot(b + solver.residual()));
    // No curvature of w is under 1, so this bounds what is left to gain.
    if (solver.residual().squaredNorm() <= 0.1 * gain &&
        size(solver.residual()) <= 0.1 * first_size)
      break;
    // Nash's rule: the last step was far below the mean. It may stop at a plateau.
    if (may_guess && static_cast<double>(steps) * (gain - earlier) <= 0.1 * gain &&
        size(solver.residual()) <= 0.01 * first_size)
      break;
  }
  d = solver.x();
  return steps;
}

void BandSystem::AddToGram(IndexSpan rows, double sign) {
  if (rows.empty()) return;
  const Index last = matrix_.features();
  const Array weights = Pick(form_.weights(), rows);
  if (matrix_.IsSparse()) {
    for (Index k = 0; k < weights.size(); ++k) {
      if (k % 256 == 0) CheckInterrupt();
      const Row row = matrix_.Read(rows[k], nullptr);
      for (Index e = 0; e < row.size; ++e)
        Axpy(sign * weights[k] * row.values[e], {row.columns, row.values, e + 1},
             &gram_(0, row.columns[e]));
      Axpy(sign * weights[k], row, &gram_(0, last));
    }
    gram_(last, last) += sign * weights.sum();
    MirrorUpperTriangle(gram_);
    return;
  }
  const Array roots = weights.sqrt();
  const auto read = [&](Range some, Range columns, double* tile) {
    const Range stored{columns.begin, std::min(columns.end, last)};
    for (Index k = some.begin; k < some.end; ++k, tile += kTileWidth) {
      matrix_.Read(rows[k], stored, tile);
      if (columns.end > last) tile[stored.size()] = 1;
      if (roots[k] != 1) Eigen::Map<Vector>(tile, columns.size()) *= roots[k];
    }
  };
  Block part(last + 1, last + 1);
  ComputeGram(weights.size(), read, Precision::kDouble, part);
  gram_ += sign * part;
}

void BandSystem::UpdateGram() {
  const Indices left = Without(gram_band_, band_);
  const Indices joined = Without(band_, gram_band_);
  if (gram_.size() > 0 && left.size() + joined.size() < band_.size()) {
    AddToGram(joined, 1);
    const Array before = gram_.diagonal();
    AddToGram(left, -1);
    gram_band_ = band_;
    // Otherwise the difference is mostly rounding.
    if ((1e-6 * before <= gram_.diagonal().array() + 1 / scale_).all()) return;
  }
  gram_.setZero(matrix_.features() + 1, matrix_.features() + 1);
  AddToGram(band_, 1);
  gram_band_ = band_;
}

// Those of the band's rows with these.
Block BandSystem::Products(IndexSpan rows) const {
  const Index batch =
      std::clamp<Index>(200'000 / matrix_.features(), matrix_.IsSparse() ? 1 : 8, 64);
  Block products(band_.size(), rows.size());
  Block vectors = Block::Zero(matrix_.features(), std::min(batch, products.cols()));
  for (Index first = 0; first < products.cols(); first += batch) {
    CheckInterrupt();
    const Index count = std::min(batch, products.cols() - first);
    const auto spread = [&](double sign) {
      for (Index v = 0; v < count; ++v) {
        const Row row = matrix_.Read(rows[first + v], &vectors(0, v));
        if (matrix_.IsSparse()) Axpy(sign, row, &vectors(0, v));
      }
    };
    spread(1);
    products.middleCols(first, count) = matrix_.Dots(band_, vectors.leftCols(count));
    for (Index v = 0; v < count && matrix_.center().size() > 0; ++v)
      products.col(first + v).array() -= matrix_.center().dot(vectors.col(v));
    if (matrix_.IsSparse()) spread(-1);
  }
  return products;
}

void BandSystem::UpdateKernel() {
  Indices kept, places, fresh, joined;
  for (Index k = 0; k < std::ssize(band_); ++k) {
    const auto at = std::lower_bound(kernel_band_.begin(), kernel_band_.end(), band_[k]);
    const bool is_known = at != kernel_band_.end() && *at == band_[k];
    (is_known ? kept : fresh).push_back(k);
    is_known ? places.push_back(at - kernel_band_.begin()) : joined.push_back(band_[k]);
  }
  const Block products = Products(joined);
  Block kernel(band_.size(), band_.size());
  for (size_t a = 0; a < kept.size(); ++a) {
    for (size_t b = 0; b < kept.size(); ++b)
      kernel(kept[b], kept[a]) = kernel_(places[b], places[a]);
  }
  for (Index v = 0; v < products.cols(); ++v) {
    kernel.col(fresh[v]) = products.col(v);
    kernel.row(fresh[v]) = products.col(v);
  }
  kernel_ = std::move(kernel);
  kernel_band_ = band_;
}

double BandSystem::Factor() {
  const Index last = matrix_.features();
  Block square;
  if (IsByRows()) {
    UpdateKernel();
    square = kernel_;
    square.diagonal() += stiffness_.inverse().matrix();
  } else {
    UpdateGram();
    square = scale_ * gram_;
    square.diagonal().head(last).array() += 1;
    square(last, last) += Drag();
    if (!matrix_.has_intercept())
      square.row(last) = square.col(last) = Vector::Unit(last + 1, last);
  }
  const double condition = IsByRows() ? square.diagonal().dot(stiffness_.matrix())
                                      : 1e-3 * square.diagonal().head(last).sum();
  factor_.Truncate(0);
  if (square.size() > 0) factor_.Append(square);
  if (IsByRows()) {
    ones_ = Vector::Constant(square.rows(), matrix_.has_intercept() ? 1 : 0);
    factor_.Solve(ones_);
  }
  return condition;
}

// By rows, u = s W (Z d + c) for the unsigned rows Z solves (Z Z' + 1 / s W) u = Z b + c, and
// 1'u is the intercept's entry of b.
Vector BandSystem::SolveFactored(Vector b) const {
  if (!IsByRows()) {
    factor_.Solve(b);
    return b;
  }
  const Index last = matrix_.features();
  Vector pulls = matrix_.Dots(band_, b.head(last)).array() - matrix_.Shift(b);
  factor_.Solve(pulls);
  const double intercept =
      matrix_.has_intercept() ? (b[last] - pulls.sum()) / (ones_.sum() + Drag()) : 0;
  pulls += intercept * ones_;
  b -= CenteredForce(matrix_, matrix_.Combine(band_, pulls.array() * Pick(matrix_.signs(), band_)));
  b[last] = intercept;
  return b;
}

}  // namespace nadir
