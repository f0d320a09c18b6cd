#include "core/nuclear/dense_sweeper.h"

#include "core/linalg/interrupt.h"
#include "core/spectral/tracked_threshold.h"

namespace nadir {
namespace {

// So many entries are summed in the precision of the sweep.
constexpr Index kRun = 2048;

// A power of 2 that brings the data into the range of a float.
double UnitOf(const EntryLoss& loss) {
  const double norm = loss.TargetNorm();
  return norm > 0 ? std::exp2(std::round(std::log2(norm))) : 1;
}

Svd Scaled(Svd svd, double factor) {
  svd.s *= factor;
  return svd;
}

void Add(const SweepSums& term, SweepSums& sums) {
  sums.loss += term.loss;
  sums.complementarity += term.complementarity;
  sums.excess_squares += term.excess_squares;
  sums.slope_squares += term.slope_squares;
  sums.change_squares += term.change_squares;
  sums.held_squares += term.held_squares;
}

// All its numbers are in multiples of unit_.
template <class T>
class Sweeper final : public DenseSweeper {
 public:
  Sweeper(const EntryLoss& loss, const LowRankEstimate& start, double threshold, uint64_t seed)
      : loss_(loss),
        unit_(UnitOf(loss)),
        threshold_(threshold / unit_),
        targets_((loss.targets / unit_).cast<T>()),
        widths_((loss.widths / unit_).cwiseMin(1e30).cast<T>()),
        matrix_(targets_.rows(), targets_.cols()),
        low_rank_(Scaled(start.x, 1 / unit_), seed) {
    if (widths_.size() == 0) widths_.setZero(kRun, 1);
    const auto fill = [&](int /*part*/, Index first, Index count, const T* low_rank) {
      for (Index k = 0; k < count; ++k) {
        const double dual = start.dual.size() > 0 ? start.dual(first + k) : 0;
        matrix_(first + k) = low_rank[k] + static_cast<T>(threshold_ * dual);
      }
    };
    low_rank_.ForEachPanel(InRuns(fill));
  }

  SweepSums Sweep(double threshold, double relaxation) override {
    const Vector& values = low_rank_.singular_values();
    const double size = values.norm() / threshold_;
    SweepSums sums{.nuclear_norm = unit_ * values.sum(),
                   .rank = values.size(),
                   .is_cramped = low_rank_.IsCramped()};
    threshold /= unit_;
    std::vector<SweepSums> by_part(Processors());
    const auto revise = [&](int part, Index first, Index count, const T* low_rank) {
      Add(Revise(first, count, low_rank, threshold, relaxation), by_part[part]);
    };
    low_rank_.Step(matrix_, threshold, InRuns(revise));
    threshold_ = threshold;
    for (const SweepSums& term : by_part) Add(term, sums);
    sums.loss *= unit_;
    sums.complementarity *= unit_;
    sums.excess_squares *= unit_ * unit_;
    sums.noise = std::numeric_limits<T>::epsilon() * (size + std::sqrt(sums.slope_squares));
    return sums;
  }

  void Sharpen() override { low_rank_.Sharpen(); }

  LowRankEstimate Estimate() const override {
    const InterruptScope uninterrupted(nullptr);
    if (!low_rank_.IsExpanded()) return EstimateFrom(low_rank_);
    TrackedThreshold<T> sharp = low_rank_;
    sharp.Sharpen();
    return EstimateFrom(sharp);
  }

 private:
  LowRankEstimate EstimateFrom(const TrackedThreshold<T>& tracked) const {
    Block dual(matrix_.rows(), matrix_.cols());
    const EntryRule<T> rule = Rule();
    const auto fill = [&](int /*part*/, Index first, Index count, const T* low_rank) {
      const T* widths = WidthsFrom(first);
      for (Index k = 0; k < count; ++k) {
        const T pull = matrix_(first + k) - low_rank[k];
        dual(first + k) = rule.Slope(pull + (targets_(first + k) - low_rank[k]), widths[k]);
      }
    };
    tracked.ForEachPanel(InRuns(fill));
    return {Scaled(tracked.svd(), unit_), std::move(dual)};
  }

  EntryRule<T> Rule() const { return {loss_.bound, loss_.softness / unit_, threshold_}; }
  const T* WidthsFrom(Index first) const {
    return widths_.data() + (loss_.widths.size() > 0 ? first : 0);
  }

  // Cuts each panel into runs of entries, for visit(part, first entry, count, those of L).
  template <class Visit>
  auto InRuns(const Visit& visit) const {
    return [&visit, rows = matrix_.rows()](int part, Range columns, const T* low_rank) {
      const Index size = rows * columns.size();
      for (Index k = 0; k < size; k += kRun) {
        visit(part, rows * columns.begin + k, std::min(kRun, size - k), low_rank + k);
      }
    };
  }

  SweepSums Revise(Index first, Index count, const T* low_rank, double threshold,
                   double relaxation) {
    const EntryRule<T> rule = Rule();
    const auto inverse = static_cast<T>(1 / threshold_);
    const auto next = static_cast<T>(threshold);
    const auto reach = static_cast<T>(relaxation * std::min(threshold, threshold_));
    const T corner = 2 * rule.half_softness * rule.steepest * rule.steepest;
    constexpr T kNever = std::numeric_limits<T>::infinity();
    const T* targets = targets_.data() + first;
    const T* widths = WidthsFrom(first);
    T* matrix = matrix_.data() + first;
    T loss = 0;
    T mismatch = 0;
    T excesses = 0;
    T slopes = 0;
    T changes = 0;
    T held = 0;
#pragma omp simd reduction(+ : loss, mismatch, excesses, slopes, changes, held)
    for (Index k = 0; k < count; ++k) {
      const T pull = matrix[k] - low_rank[k];
      const T residual = targets[k] - low_rank[k];
      const T slope = rule.Slope(pull + residual, widths[k]);
      const T dual = pull * inverse;
      const T change = slope - dual;
      matrix[k] = low_rank[k] + (next * dual + reach * change);
      const T excess = EntryRule<T>::Excess(residual, widths[k]);
      const T value = rule.Value(excess);
      loss += value;
      // On the straight part of the loss the terms cancel, but for rounding that a huge entry
      // swells.
      const T pairing = slope != 0 ? slope * residual : 0;
      const bool is_free = std::abs(slope) >= rule.bound;
      const T terms = value + rule.Conjugate(slope, widths[k]) - pairing;
      mismatch += pairing > (is_free ? corner : kNever) ? 0 : terms;
      excesses += excess * excess;
      slopes += slope * slope;
      changes += change * change;
      const T unbounded = is_free ? 0 : change;
      held += slope != 0 ? unbounded * unbounded : 0;
    }
    return {.loss = loss,
            .complementarity = mismatch,
            .excess_squares = excesses,
            .slope_squares = slopes,
            .change_squares = changes,
            .held_squares = held};
  }

  const EntryLoss& loss_;
  double unit_;
  double threshold_;
  MatrixOf<T> targets_;
  MatrixOf<T> widths_;  // One run of zeros if the loss has none.
  MatrixOf<T> matrix_;  // Z
  TrackedThreshold<T> low_rank_;
};

}  // namespace

template <class T>
std::unique_ptr<DenseSweeper> MakeDenseSweeper(const EntryLoss& loss, const LowRankEstimate& start,
                                               double threshold, uint64_t seed) {
  const InterruptScope uninterrupted(nullptr);
  return std::make_unique<Sweeper<T>>(loss, start, threshold, seed);
}

template std::unique_ptr<DenseSweeper> MakeDenseSweeper<float>(const EntryLoss&,
                                                               const LowRankEstimate&, double,
                                                               uint64_t);
template std::unique_ptr<DenseSweeper> MakeDenseSweeper<double>(const EntryLoss&,
                                                                const LowRankEstimate&, double,
                                                                uint64_t);

}  // namespace nadir
