#include "core/direct/column_space.h"

#include <algorithm>

#include "core/direct/products.h"
#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

// These three are for columns of unit length. Refinement gains kDamping / eigenvalue each time.
constexpr double kDamping = 1e-14;
constexpr double kSoundEigenvalue = 1e-9;
// A column this close to the others' span depends on them. NIST's Filip is 1e4 times further.
constexpr double kDependence = 5e-14;
constexpr int kMostSweeps = 3;

// Of the factored matrix, scaled to a unit diagonal, by inverse iteration.
double LeastEigenvalue(const Cholesky& factor, const Vector& norms) {
  if (norms.size() == 0) return 1;
  Vector v = Probe(norms.size());
  for (int step = 0; step < 3; ++step) {
    v = v.normalized().cwiseProduct(norms);
    factor.Solve(v);
    v = v.cwiseProduct(norms);
  }
  return 1 / v.norm();
}

void AppendColumns(const ConstBlockRef& columns, Block& matrix) {
  matrix.conservativeResize(columns.rows(), matrix.cols() + columns.cols());
  matrix.rightCols(columns.cols()) = columns;
}

Block RowsAt(const Block& block, IndexSpan positions) {
  Block rows(positions.size(), block.cols());
  for (Index s = 0; s < rows.rows(); ++s) rows.row(s) = block.row(positions[s]);
  return rows;
}

}  // namespace

ColumnSpace::ColumnSpace(WeightedMatrix matrix, bool wants_basis)
    : matrix_(std::move(matrix)),
      sound_matrix_(matrix_),
      factor_(kDamping),
      q_(matrix_.rows(), 0),
      t_(matrix_.columns(), 0),
      null_vectors_(t_) {
  constexpr Index kBatch = 32;
  Block gram = matrix_.Gram();
  const Vector noise =
      kDependence * gram.diagonal().cwiseAbs().cwiseSqrt() + matrix_.CenteringNoise();
  const Indices others =
      wants_basis ? Consecutive(matrix_.columns()) : FactorSoundColumns(std::move(gram));
  for (auto first = others.begin(); first != others.end();) {
    const auto last = first + std::min(kBatch, others.end() - first);
    Orthogonalize({first, last}, noise);
    first = last;
  }
  std::sort(dependent_.begin(), dependent_.end());
}

bool ColumnSpace::IsSound(const WeightedMatrix& matrix) {
  Block gram = matrix.Gram();
  const Vector norms = gram.diagonal().cwiseAbs().cwiseSqrt();
  if ((norms.array() <= 1e5 * matrix.CenteringNoise().array()).any()) return false;
  Cholesky factor(kDamping);
  factor.Append(gram);
  return LeastEigenvalue(factor, norms) >= kSoundEigenvalue;
}

// Columns with small pivots are set aside, by a rising standard, until the rest are sound.
Indices ColumnSpace::FactorSoundColumns(Block gram) {
  const Vector norms = gram.diagonal().cwiseAbs().cwiseSqrt();
  const Vector noise = matrix_.CenteringNoise();
  sound_ = Consecutive(gram.cols());
  if (!sound_.empty()) factor_.Append(gram);
  Indices others;
  double eigenvalue = 0;
  for (double least_pivot = 1e-4; !(eigenvalue >= kSoundEigenvalue); least_pivot *= 4) {
    Indices kept;
    Indices leaving;
    for (Index s = 0; s < factor_.size(); ++s) {
      const Index j = sound_[s];
      const bool stays =
          norms[j] > 0 && factor_.lower()(s, s) > least_pivot * norms[j] + 1e3 * noise[j];
      (stays ? kept : others).push_back(j);
      if (!stays) leaving.push_back(s);
    }
    CheckInterrupt();
    if (!leaving.empty()) factor_.Remove(leaving);
    sound_ = std::move(kept);
    eigenvalue = LeastEigenvalue(factor_, Gather(norms, sound_));
  }
  sound_matrix_ = matrix_.Select(sound_);
  rate_ = kDamping / eigenvalue;
  std::sort(others.begin(), others.end());
  return others;
}

void ColumnSpace::Reduce(Solution& solution) const {
  bool is_exact = sound_.empty();
  for (int sweep = 0; sweep < kMostSweeps && !is_exact; ++sweep) {
    const Block pulls = sound_matrix_.Correlate(solution.residual);
    Block step = pulls;
    factor_.Solve(step);
    solution.residual -= sound_matrix_.Multiply(step);
    for (Index s = 0; s < step.rows(); ++s) solution.x.row(sound_[s]) += step.row(s);
    const Array moved = pulls.cwiseProduct(step).colwise().sum().cwiseAbs().cwiseSqrt();
    is_exact =
        (rate_ * moved <= 4 * kEpsilon * solution.residual.colwise().norm().transpose().array())
            .all();
  }
  CheckInterrupt();
  const Block along = InnerProducts(q_, solution.residual);
  AddProduct(q_, -along, solution.residual);
  AddProduct(t_, along, solution.x);
}

// The batch keeps 0 = A x + residual, and goes round again whenever a column lost most of its
// length, since its rounding errors then lean on the earlier columns.
void ColumnSpace::Orthogonalize(Indices positions, const Vector& noise) {
  Solution batch{Block::Zero(matrix_.columns(), std::ssize(positions)),
                 matrix_.Select(positions).Dense()};
  auto& [x, residual] = batch;
  for (Index b = 0; b < x.cols(); ++b) x(positions[b], b) = -1;
  bool is_settled = false;
  for (int round = 0; round < 5 && !is_settled && !positions.empty(); ++round) {
    const Vector lengths = residual.colwise().norm();
    Reduce(batch);
    is_settled = true;
    Index kept = 0;
    for (Index b = 0; b < x.cols(); ++b) {
      for (int pass = 0; pass < 2; ++pass) {
        const Block along = -InnerProducts(residual.leftCols(kept), residual.col(b));
        AddProduct(residual.leftCols(kept), along, residual.col(b));
        AddProduct(x.leftCols(kept), along, x.col(b));
      }
      const double length = residual.col(b).norm();
      if (length <= x.col(b).cwiseProduct(noise).norm()) {
        dependent_.push_back(positions[b]);
        AppendColumns(x.col(b).normalized(), null_vectors_);
        continue;
      }
      is_settled &= length > lengths[b] / 4;
      residual.col(kept) = residual.col(b) / length;
      x.col(kept) = x.col(b) / length;
      positions[kept++] = positions[b];
    }
    positions.resize(kept);
    residual.conservativeResize(Eigen::NoChange, kept);
    x.conservativeResize(Eigen::NoChange, kept);
  }
  AppendColumns(residual, q_);
  AppendColumns(-x, t_);
}

Solution ColumnSpace::Fit(const Block& b) const {
  Solution solution{Block::Zero(matrix_.columns(), b.cols()), b};
  Reduce(solution);
  if (q_.cols() == 0) return solution;
  // Q is A T only up to rounding, so first b - A x and then A'residual are taken from the data.
  solution.residual = b - matrix_.Multiply(solution.x);
  Reduce(solution);
  Solution missed{std::move(solution.x), Reach(matrix_.Correlate(solution.residual))};
  solution.residual -= missed.residual;
  Reduce(missed);
  return {std::move(missed.x), std::move(solution.residual)};
}

Block ColumnSpace::Reach(const Block& c) const {
  Block v = Block::Zero(matrix_.rows(), c.cols());
  for (int sweep = 0; sweep < (rate_ < 1e-8 ? 2 : kMostSweeps); ++sweep) {
    Block step = RowsAt(sweep == 0 ? c : c - matrix_.Correlate(v), sound_);
    factor_.Solve(step);
    v += sound_matrix_.Multiply(step);
    if (q_.cols() > 0) AddProduct(q_, InnerProducts(t_, c - matrix_.Correlate(v)), v);
  }
  return v;
}

}  // namespace nadir
