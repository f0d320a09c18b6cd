#include "core/completion/passes.h"

#include <utility>

#include "core/linalg/interrupt.h"
#include "core/linalg/simd.h"

namespace nadir {
namespace {

// The columns of the other factor that one line's entries pick.
template <class Real>
class Line {
 public:
  Line(const KnownEntries& lines, Index line, const MatrixOf<Real>& other)
      : indices_(lines.indices.data() + lines.starts[line]),
        values_(lines.values.data() + lines.starts[line]),
        count_(lines.CountIn(line)),
        remaining_(lines.size() - lines.starts[line]),
        other_(other.data()),
        width_(other.rows()) {}

  Index count() const { return count_; }

  // With r_j = scale value_j - other_j.x, or without the values r_j = -other_j.x, adds
  // sum_j r_j other_j to `sum` and returns sum_j r_j^2.
  template <bool UsesValues>
  Real Add(const Real* x, Real* sum, double scale = 0, Real* residuals = nullptr) const {
    Real squares = 0;
    Index k = 0;
    for (; k + 4 <= count_; k += 4) squares += AddGroup<4, UsesValues>(k, x, sum, scale, residuals);
    if (k + 2 <= count_) squares += AddGroup<2, UsesValues>(k, x, sum, scale, residuals);
    if (count_ % 2 == 1) squares += AddGroup<1, UsesValues>(count_ - 1, x, sum, scale, residuals);
    return squares;
  }

 private:
  using Pack = simd::Pack<Real>;
  static constexpr Index kLanes = simd::kLanes<Real>;
  static constexpr Index kLookAhead = 8;

  template <int Group, bool UsesValues>
  [[gnu::always_inline]] Real AddGroup(Index first, const Real* x, Real* sum, double scale,
                                       Real* residuals) const {
    const Index width = width_;
    const Real* picked[Group];
    const Real* coming[Group];
    const Index ahead = std::min(first + kLookAhead, remaining_ - Group);
    for (int e = 0; e < Group; ++e) {
      picked[e] = other_ + indices_[first + e] * width;
      coming[e] = other_ + indices_[ahead + e] * width;
    }
    Pack dots[Group] = {};
    for (Index k = 0; k < width; k += kLanes) {
      const Pack own = simd::Load<Real>(x + k);
      for (int e = 0; e < Group; ++e) {
        dots[e] += own * simd::Load<Real>(picked[e] + k);
        // The pass with the values is a line's first, and finds nothing in the cache.
        if constexpr (UsesValues) __builtin_prefetch(coming[e] + k);
      }
    }
    Real r[Group];
    Real squares = 0;
    for (int e = 0; e < Group; ++e) {
      r[e] = -simd::Sum<Real>(dots[e]);
      if constexpr (UsesValues) r[e] += static_cast<Real>(scale * values_[first + e]);
      if (residuals != nullptr) residuals[first + e] = r[e];
      squares += r[e] * r[e];
    }
    for (Index k = 0; k < width; k += kLanes) {
      Pack added = r[0] * simd::Load<Real>(picked[0] + k);
      for (int e = 1; e < Group; ++e) added += r[e] * simd::Load<Real>(picked[e] + k);
      simd::Store<Real>(added + simd::Load<Real>(sum + k), sum + k);
    }
    return squares;
  }

  const int32_t* indices_;
  const double* values_;
  Index count_;
  Index remaining_;  // The entries of this line and of all later ones.
  const Real* other_;
  Index width_;
};

// Adds up visit(line) over all lines, where each thread's `visit` comes from make_visitor().
template <class MakeVisitor>
double SumOverLines(const KnownEntries& lines, Index width, const MakeVisitor& make_visitor) {
  constexpr Index kWorkBetweenChecks = 1 << 21;
  const int parts = PartsFor(static_cast<double>(lines.size() * (width + 32)) / 8);
  Vector sums(parts);
  ForEachPart(parts, [&](int part) {
    auto visit = make_visitor();
    const Range range = RowsOfPart(lines, part, parts);
    double sum = 0;
    for (Index line = range.begin, work = 0; line < range.end; ++line) {
      sum += visit(line);
      work += (lines.CountIn(line) + 1) * width;
      if (work < kWorkBetweenChecks) continue;
      CheckInterrupt();
      work = 0;
    }
    sums[part] = sum;
  });
  return sums.sum();
}

// Preconditioned conjugate gradients on one line after another. They are too small and too many for
// ConjugateGradient, which allocates at each step.
template <class Real>
class LineSolver {
 public:
  using Column = Eigen::Array<Real, Eigen::Dynamic, 1>;

  LineSolver(const Column& mean_squares, const Relaxation& how)
      : mean_squares_(mean_squares), how_(how), work_(mean_squares.size(), 4) {}

  double Solve(const Line<Real>& line, Real* x) {
    const Index width = work_.rows();
    Real* gradient = work_.col(0).data();  // Negated, as is the image.
    Real* direction = work_.col(1).data();
    Real* image = work_.col(2).data();
    Real* weights = work_.col(3).data();
    const auto lambda = static_cast<Real>(how_.lambda);
    for (Index k = 0; k < width; k += kLanes) Put(-lambda * Get(x + k), gradient + k);
    line.template Add<true>(x, gradient, how_.scale);

    // A short line's Hessian is lambda I plus a low rank, which scaling would spoil.
    const Real count = 2 * line.count() >= width ? static_cast<Real>(line.count()) : 0;
    const Real floor = count > 0 ? std::max(lambda, Real{1e-12F}) : 1;
    Pack sizes = {};
    for (Index k = 0; k < width; k += kLanes) {
      Put(1 / (floor + count * Get(&mean_squares_[k])), weights + k);
      Put(Get(weights + k) * Get(gradient + k), direction + k);
      sizes += Get(direction + k) * Get(gradient + k);
    }
    Real size = simd::Sum<Real>(sizes);
    const Real enough = std::max(static_cast<Real>(how_.reduction) * size, kLeastSize);
    double fall = 0;
    for (int step = 0; step < how_.most_steps && size > enough; ++step) {
      Pack lengths = {};
      for (Index k = 0; k < width; k += kLanes) {
        Put(-lambda * Get(direction + k), image + k);
        lengths += Get(direction + k) * Get(direction + k);
      }
      const Real curvature =
          line.template Add<false>(direction, image) + lambda * simd::Sum<Real>(lengths);
      if (!(curvature > 0)) break;
      const Real length = size / curvature;
      const Real stride = static_cast<Real>(how_.overshoot) * length;
      fall += length * size / 2;
      sizes = Pack{};
      for (Index k = 0; k < width; k += kLanes) {
        Put(Get(x + k) + stride * Get(direction + k), x + k);
        Put(Get(gradient + k) + length * Get(image + k), gradient + k);
        sizes += Get(weights + k) * Get(gradient + k) * Get(gradient + k);
      }
      const Real last_size = std::exchange(size, simd::Sum<Real>(sizes));
      for (Index k = 0; k < width; k += kLanes) {
        Put(Get(weights + k) * Get(gradient + k) + size / last_size * Get(direction + k),
            direction + k);
      }
    }
    return fall;
  }

 private:
  using Pack = simd::Pack<Real>;
  static constexpr Index kLanes = simd::kLanes<Real>;
  // Far below rounding for entries near 1, and far above the slow subnormal numbers.
  static constexpr Real kLeastSize = sizeof(Real) == sizeof(float) ? 1e-24 : 1e-60;

  static Pack Get(const Real* from) { return simd::Load<Real>(from); }
  static void Put(Pack pack, Real* to) { simd::Store<Real>(pack, to); }

  const Column& mean_squares_;  // Of each component of the other factor, over the entries.
  const Relaxation& how_;
  MatrixOf<Real> work_;
};

}  // namespace

Index PaddedWidth(Index components) {
  constexpr Index kUnit = simd::kLanes<float>;
  return std::max<Index>((components + kUnit - 1) / kUnit, 1) * kUnit;
}

Block AsFactor(const Block& vectors) {
  Block factor = Block::Zero(PaddedWidth(vectors.cols()), vectors.rows());
  factor.topRows(vectors.cols()) = vectors.transpose();
  return factor;
}

Misfit MeasureMisfit(const KnownEntries& lines, const Block& own, const Block& other,
                     Vector* residuals) {
  if (residuals != nullptr) residuals->resize(lines.size());
  Misfit misfit{Block(own.rows(), own.cols())};
  misfit.squares = SumOverLines(lines, own.rows(), [&] {
    return [&](Index i) {
      misfit.products.col(i).setZero();
      return Line<double>(lines, i, other)
          .Add<true>(own.col(i).data(), misfit.products.col(i).data(), 1,
                     residuals != nullptr ? residuals->data() + lines.starts[i] : nullptr);
    };
  });
  return misfit;
}

template <class Real>
double Relax(const KnownEntries& lines, const KnownEntries& crossing, const MatrixOf<Real>& other,
             const Relaxation& how, MatrixOf<Real>& own) {
  using Column = typename LineSolver<Real>::Column;
  Column mean_squares = Column::Zero(other.rows());
  const Real share = 1 / static_cast<Real>(lines.size());
  for (Index j = 0; j < other.cols(); ++j) {
    mean_squares += share * static_cast<Real>(crossing.CountIn(j)) * other.col(j).array().square();
  }
  return SumOverLines(lines, own.rows(), [&] {
    return [&, solver = LineSolver<Real>(mean_squares, how)](Index i) mutable {
      if (lines.CountIn(i) > 0) return solver.Solve({lines, i, other}, own.col(i).data());
      own.col(i).setZero();
      return 0.0;
    };
  });
}

template double Relax(const KnownEntries&, const KnownEntries&, const MatrixOf<float>&,
                      const Relaxation&, MatrixOf<float>&);
template double Relax(const KnownEntries&, const KnownEntries&, const Block&, const Relaxation&,
                      Block&);

}  // namespace nadir
