#include "core/piecewise/interior_point.h"

namespace nadir {
namespace {

constexpr Index kMostSteps = 500;

Array Ridge(std::span<const Term> terms) {
  Array ridge(terms.size());
  for (Index s = 0; s < ridge.size(); ++s) ridge[s] = terms[s].l2;
  return ridge;
}

void Extend(Array& values, const std::vector<double>& more) {
  values.conservativeResize(values.size() + std::ssize(more));
  values.tail(std::ssize(more)) = AsVector(more);
}

}  // namespace

InteriorPoint::InteriorPoint(KinkedRows rows, std::span<const Term> terms, const Vector& start,
                             bool is_careful)
    : rows_(rows.matrix.rows()),
      observations_(rows.observations),
      outlier_(rows.outlier),
      terms_(terms.begin(), terms.end()),
      ridge_(Ridge(terms)),
      system_(std::move(rows.matrix), (ridge_ > 0).any(), is_careful),
      values_(start),
      residuals_(std::move(rows.residuals)),
      low_(std::move(rows.low)),
      high_(std::move(rows.high)) {
  AddColumnKinks(rows.steepest);
  Center(Scale());
}

void InteriorPoint::AddColumnKinks(double steepest) {
  std::vector<double> residuals, low, high;
  for (Index s = 0; s < values_.size(); ++s) {
    const Term& term = terms_[s];
    const auto add = [&](double knot, double left_slope, double right_slope) {
      owners_.push_back(s);
      knots_.push_back(knot);
      residuals.push_back(values_[s] - knot);
      low.push_back(left_slope);
      high.push_back(right_slope);
    };
    // Twice what the rest of the objective can push with.
    const auto wall = [&](double bound) {
      return 2 * (steepest * system_.matrix().norms()[s] + term.l1 + term.l2 * std::abs(bound));
    };
    constexpr double kOutOfReach = 1e100;
    if (term.l1 > 0) add(0, -term.l1, term.l1);
    if (term.lower > -kOutOfReach) add(term.lower, -wall(term.lower), 0);
    if (term.upper < kOutOfReach) add(term.upper, 0, wall(term.upper));
  }
  Extend(residuals_, residuals);
  Extend(low_, low);
  Extend(high_, high);
}

// Gives every product the same value, which leaves only the dual equations unmet.
void InteriorPoint::Center(double product) {
  const Array width = product / (high_ - low_);
  const Array half = residuals_.abs() / 2;
  const Array lesser = width + width * (width / (half + (width.square() + half.square()).sqrt()));
  plus_ = lesser + residuals_.max(0);
  minus_ = lesser - residuals_.min(0);
  headroom_ = product / plus_;
  legroom_ = product / minus_;
  stiffness_ = (plus_ / headroom_ + minus_ / legroom_).inverse();
  first_product_ = product;
  first_curvature_ = stiffness_.head(observations_).sum() * system_.matrix().norms().square();
}

Array InteriorPoint::Duals() const {
  return (headroom_ < legroom_).select(high_ - headroom_, low_ + legroom_);
}

double InteriorPoint::MeanProduct() const {
  return (plus_ * headroom_ + minus_ * legroom_).mean() / 2;
}

double InteriorPoint::Scale() const {
  const auto capped = residuals_.head(observations_).min(outlier_).max(-outlier_);
  double total = (low_.head(observations_) * capped).max(high_.head(observations_) * capped).sum();
  // An exact fit has no scale of its own.
  total += 1e-12 * outlier_ * (high_ - low_).head(observations_).sum();
  // Beside a band of rows, the penalty would outweigh them as the merged rows do.
  for (Index s = 0; s < values_.size() && observations_ == rows_; ++s) {
    total += terms_[s].Value(values_[s]);
  }
  return total / static_cast<double>(residuals_.size());
}

double InteriorPoint::Gap() const {
  return 2 * MeanProduct() / std::max(Scale(), 1e-2 * first_product_);
}

Array InteriorPoint::ByVariable(const Array& values) const {
  Array sums = Array::Zero(values_.size());
  for (Index k = 0; k < std::ssize(owners_); ++k) sums[owners_[k]] += values[rows_ + k];
  return sums;
}

InteriorPoint::Direction InteriorPoint::Solve(const Array& to_plus, const Array& to_minus,
                                              const Array& gradient, bool is_rough) const {
  const Array shifts = to_plus / headroom_ - to_minus / legroom_ - (residuals_ - plus_ + minus_);
  const double accuracy = std::clamp(1e-4 * MeanProduct() / first_product_, 1e-12, 1e-4);
  NewtonSystem::Solution solution = system_.Solve(
      shifts.head(rows_), ByVariable(stiffness_ * shifts) - gradient, accuracy, is_rough);
  Direction step{std::move(solution.variables), std::move(solution.scores),
                 std::move(solution.duals)};
  step.residuals.conservativeResize(shifts.size());
  step.duals.conservativeResize(shifts.size());
  for (Index k = rows_; k < shifts.size(); ++k) {
    step.residuals[k] = step.variables[owners_[k - rows_]];
    step.duals[k] = stiffness_[k] * (step.residuals[k] - shifts[k]);
  }
  step.plus = (to_plus + plus_ * step.duals) / headroom_;
  step.minus = (to_minus - minus_ * step.duals) / legroom_;
  const double reach = is_rough ? 1 : 1 - std::clamp(Gap() * 0.1, 5e-4, 0.05);
  const auto length = [&](const auto& falls) {
    return 1 / std::max(1.0, falls.maxCoeff() / reach);
  };
  step.primal_length = length((-step.plus / plus_).max(-step.minus / minus_));
  step.dual_length = length((step.duals / headroom_).max(-step.duals / legroom_));
  // A ridge ties the variables to the dual values.
  if ((ridge_ > 0).any()) {
    step.primal_length = step.dual_length = std::min(step.primal_length, step.dual_length);
  }
  return step;
}

// What is added to the kinks and the ridge only damps the steps, and leaves the optimum alone.
Array InteriorPoint::ColumnStiffness() const {
  const Array squares = system_.matrix().norms().square();
  Array stiffness = ridge_ + ByVariable(stiffness_);
  // Along dependent columns, a bound would push its variable away for ever.
  const double drag = MeanProduct() / std::pow(outlier_ / 10, 2);
  for (Index s = 0; s < stiffness.size(); ++s) {
    if (terms_[s].IsFlat() && stiffness[s] > 0) stiffness[s] += drag * squares[s];
  }
  return stiffness;
}

void InteriorPoint::Step() {
  if (is_exhausted_) return;
  stiffness_ = (plus_ / headroom_ + minus_ / legroom_).inverse();
  // Rows any stiffer would drown the rest in rounding. The give shows in the next residuals.
  stiffness_.head(rows_) =
      stiffness_.head(rows_).min((high_ - low_).head(rows_).square() * (1e8 / first_product_));
  system_.SetStiffness(stiffness_.head(rows_), ColumnStiffness(), 1e-7 * first_curvature_);
  const Array duals = Duals();
  const Array gradient =
      system_.matrix().TransposeTimes(duals.head(rows_)) + ByVariable(duals) + ridge_ * values_;

  const double product = MeanProduct();
  Array to_plus = -plus_ * headroom_;
  Array to_minus = -minus_ * legroom_;
  Direction step = Solve(to_plus, to_minus, gradient, true);
  const double reached =
      ((plus_ + step.primal_length * step.plus) * (headroom_ - step.dual_length * step.duals) +
       (minus_ + step.primal_length * step.minus) * (legroom_ + step.dual_length * step.duals))
          .mean() /
      2;
  const double target = product * std::pow(std::min(reached / product, 1.0), 3);
  // The second-order term of a step that cannot be taken would do harm.
  const double trust = std::min(4 * step.primal_length * step.dual_length, 1.0);
  to_plus += target + trust * step.plus * step.duals;
  to_minus += target - trust * step.minus * step.duals;
  step = Solve(to_plus, to_minus, gradient, false);

  is_exhausted_ = !std::isfinite(step.plus.sum() + step.minus.sum() + step.residuals.sum());
  if (is_exhausted_) return;
  values_ += step.primal_length * step.variables;
  residuals_ += step.primal_length * step.residuals;
  plus_ += step.primal_length * step.plus;
  minus_ += step.primal_length * step.minus;
  headroom_ -= step.dual_length * step.duals;
  legroom_ += step.dual_length * step.duals;
  is_exhausted_ = ++steps_ == kMostSteps || Gap() < 1e-20;
}

// A kink's stiffness tends to infinity if it holds its variable, and else to 0.
Vector InteriorPoint::Values() const {
  Vector values = values_;
  Array firmest = first_curvature_;
  for (Index k = rows_; k < residuals_.size(); ++k) {
    const Index s = owners_[k - rows_];
    const double stiffness = 1 / (plus_[k] / headroom_[k] + minus_[k] / legroom_[k]);
    if (stiffness <= firmest[s]) continue;
    firmest[s] = stiffness;
    values[s] = knots_[k - rows_];
  }
  for (Index s = 0; s < values.size(); ++s) values[s] = terms_[s].Clamp(values[s]);
  return values;
}

}  // namespace nadir
