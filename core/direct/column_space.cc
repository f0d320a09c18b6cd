#include "core/direct/column_space.h"

#include <algorithm>
#include <utility>

#include "core/linalg/interrupt.h"
#include "core/linalg/products.h"

namespace nadir {
namespace {

// These are for columns of unit length. Refinement gains kDamping / eigenvalue each time.
constexpr double kDamping = 1e-14;
constexpr double kSoundEigenvalue = 1e-9;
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
      sound_matrix_(matrix_.Select({})),
      factor_(kDamping),
      q_(matrix_.rows(), 0),
      t_(matrix_.columns(), 0),
      null_vectors_(t_) {
  constexpr Index kBatch = 16;
  const Block gram = wants_basis ? Block() : matrix_.Gram();
  const Vector norms = wants_basis ? Vector(matrix_.Dense().colwise().norm())
                                   : gram.diagonal().cwiseAbs().cwiseSqrt();
  noise_ = kDependence * norms + matrix_.CenteringNoise();
  const Indices others = wants_basis ? Consecutive(matrix_.columns()) : FactorSoundColumns(gram);
  if (!matrix_.IsSparse() && std::ssize(others) >= 2 * kBatch + std::ssize(sound_) / 4) {
    sound_copy_ = sound_matrix_.Dense();
  }
  for (auto first = others.begin(); first != others.end();) {
    const auto last = first + std::min(kBatch, others.end() - first);
    Orthogonalize({first, last}, Guess({first, last}, gram));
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

void ColumnSpace::Move(const Block& step, Solution& solution) const {
  if (sound_copy_.size() > 0) {
    AddProduct(sound_copy_, -step, solution.residual);
  } else {
    solution.residual -= sound_matrix_.Multiply(step);
  }
  for (Index s = 0; s < step.rows(); ++s) solution.x.row(sound_[s]) += step.row(s);
}

void ColumnSpace::Reduce(Solution& solution, double slack) const {
  bool is_exact = sound_.empty();
  for (int sweep = 0; sweep < kMostSweeps && !is_exact; ++sweep) {
    const Block pulls = sound_copy_.size() > 0 ? InnerProducts(sound_copy_, solution.residual)
                                               : sound_matrix_.Correlate(solution.residual);
    Block step = pulls;
    factor_.Solve(step);
    Move(step, solution);
    is_exact = true;
    for (Index b = 0; b < step.cols(); ++b) {
      const double moved = std::sqrt(std::abs(pulls.col(b).dot(step.col(b))));
      is_exact &= rate_ * moved <= 4 * kEpsilon * solution.residual.col(b).norm() +
                                       slack * solution.x.col(b).cwiseProduct(noise_).norm();
    }
  }
  CheckInterrupt();
  const Block along = InnerProducts(q_, solution.residual);
  AddProduct(q_, -along, solution.residual);
  AddProduct(t_, along, solution.x);
}

Solution ColumnSpace::Guess(IndexSpan positions, const Block& gram) const {
  Solution batch{Block::Zero(matrix_.columns(), std::ssize(positions)),
                 matrix_.Select(positions).Dense()};
  for (Index b = 0; b < batch.x.cols(); ++b) batch.x(positions[b], b) = -1;
  if (sound_.empty()) return batch;
  // The second solve undoes the factor's damping.
  Block step = gram(sound_, Indices(positions.begin(), positions.end()));
  factor_.Solve(step);
  Block lost = kDamping * Gather(gram.diagonal(), sound_).asDiagonal() * step;
  factor_.Solve(lost);
  Move(step + lost, batch);
  return batch;
}

bool ColumnSpace::Dismiss(Index position, const Vector& x, double length) {
  if (!(length <= x.cwiseProduct(noise_).norm())) return false;
  dependent_.push_back(position);
  AppendColumns(x.normalized(), null_vectors_);
  return true;
}

// The batch keeps 0 = A x + residual, and goes round again whenever a column lost most of its
// length, since its rounding errors then lean on the earlier columns.
void ColumnSpace::Orthogonalize(Indices positions, Solution batch) {
  Block& x = batch.x;
  Block& residual = batch.residual;
  // Scales the columns to length 1 and drops the dependent ones, each after `prepare`.
  const auto sift = [&](const auto& prepare) {
    Index kept = 0;
    for (Index b = 0; b < x.cols(); ++b) {
      const double length = prepare(b, kept);
      if (Dismiss(positions[b], x.col(b), length)) continue;
      residual.col(kept) = residual.col(b) * (1 / length);
      x.col(kept) = x.col(b) * (1 / length);
      positions[kept++] = positions[b];
    }
    positions.resize(kept);
    residual.conservativeResize(Eigen::NoChange, kept);
    x.conservativeResize(Eigen::NoChange, kept);
  };
  sift([&](Index b, Index /*kept*/) { return residual.col(b).norm(); });
  bool is_settled = false;
  for (int round = 0; round < 5 && !is_settled && !positions.empty(); ++round) {
    Reduce(batch, /*slack=*/1e-3);
    is_settled = true;
    sift([&](Index b, Index kept) {
      double length = residual.col(b).norm();
      for (int pass = 0; pass < 2; ++pass) {
        const Block along = -InnerProducts(residual.leftCols(kept), residual.col(b));
        AddProduct(residual.leftCols(kept), along, residual.col(b));
        AddProduct(x.leftCols(kept), along, x.col(b));
        const double before = std::exchange(length, residual.col(b).norm());
        if (length > before / 4) break;
      }
      is_settled &= length > 0.25;
      return length;
    });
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
  Solution missed{std::move(solution.x), Reach(matrix_.CorrelateFinely(solution.residual))};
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
