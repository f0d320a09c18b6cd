// Dual coordinate descent with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan).
//
// A step starts from margins in double precision and keeps only its change of w in single
// precision, which therefore does not limit the accuracy. The intercept is the multiplier of
// signs'alpha = 0 in an augmented Lagrangian. Within a step, the typical row has length 1.
#include <optional>
#include <utility>

#include "core/linalg/interrupt.h"
#include "core/linalg/visit_order.h"
#include "core/margin/float_rows.h"
#include "core/margin/margin_method.h"

namespace nadir {
namespace {

// What a sweep saw of the rows that it moved, each as it was visited.
struct Tally {
  double gap = 0;
  double squares = 0;  // Of their slopes.
  double moved = 0;
};

using RowList = std::vector<uint32_t>;  // Where the rows start.

template <class Holds>
RowList Kept(std::span<const uint32_t> rows, const Holds& holds) {
  RowList kept(rows.size() + 1);
  size_t count = 0;
  for (size_t k = 0; k < rows.size(); ++k) {
    kept[count] = rows[k];
    count += static_cast<size_t>(holds(k));
  }
  kept.resize(count);
  return kept;
}

template <class Unit>
class DualCoordinate final : public BudgetedMethod {
 public:
  DualCoordinate(MarginForm& form, MarginPoint start, uint64_t seed)
      : BudgetedMethod(form, std::move(start)), seed_(seed) {}

 private:
  static constexpr bool kIsSparse = std::is_same_v<Unit, SparseUnit>;
  static constexpr double kWorkPerUnit = kIsSparse ? 5 : 0.25 * Unit::kEntries;
  static constexpr double kWorkPerVisit = 20;
  static constexpr double kMostPasses = 16;
  // The rows that were left out are looked at again when the others' gap has fallen to this share.
  static constexpr double kRecallShare = 0.03;

  void Enter(DualBound bound, double gap) override {
    if (!rows_) {
      rows_.emplace(matrix());
      unit_ = rows_->norms.square().mean();
      if (!std::isnormal(unit_)) unit_ = 1;
      change_ = Eigen::VectorXf(matrix().features() + DenseUnit::kEntries);
    }
    const Index last = matrix().features();
    double intercept = held().x[last] + matrix().Shift(held().x);
    if (matrix().has_intercept() && bound.value == 0) {
      intercept = (form().weights() * matrix().signs()).sum() / form().weights().sum();
      if (!form().settings().is_squared && intercept != 0) intercept /= std::abs(intercept);
    }
    now_ = {std::move(bound.v), std::move(bound.alpha)};
    now_.x[last] = intercept - matrix().Shift(now_.x);
    objective_ = bound.value * unit_;
    gap_ = gap;
    reach_ = least_gap_ = kInfinity;
    idle_steps_ = 0;
  }

  StepResult Advance() override {
    const double pass = kWorkPerUnit * rows_->starts.back() +
                        kWorkPerVisit * static_cast<double>(matrix().rows()) + 1e3;
    const double end = work + std::clamp(allowance, 3 * pass, kMostPasses * pass);
    // Single precision gains only so much in one step.
    const double aim = std::max(0.7 * goal().tolerance, 1e-5 * gap_);
    Load();
    double recalled_at = gap_;
    double earlier = 0;  // The last sweep's gap, unless a recall came between.
    while (work < end) {
      CheckInterrupt();
      const double gap = Sweep() / objective_;
      if (earlier == 0) recalled_at = std::min(gap, 1.0);
      const double coming = gap * (earlier > gap ? std::max(gap / earlier, 0.5) : 1);
      const bool is_balanced = std::abs(coupling_ * imbalance_) <= std::max(reach_, aim);
      if (active_.empty() || (coming <= aim && is_balanced && recalled_at < 100 * aim)) break;
      earlier = gap;
      if (gap > kRecallShare * recalled_at) continue;
      Activate([&](Index, const RowHead& head) { return Slope(head, shift_); });
      work += pass / 4;
      earlier = 0;
    }
    work += pass;
    return Review();
  }

  void ForEachHead(const auto& visit) {
    constexpr Index kAhead = 16;
    const std::vector<uint32_t>& starts = rows_->starts;
    ForEachRange(matrix().rows(), matrix().entries(), [&](Range range) {
      for (Index i = range.begin; i < range.end; ++i) {
        __builtin_prefetch(&rows_->Head(starts[std::min(i + kAhead, range.end - 1)]));
        visit(i, rows_->Head(starts[i]));
      }
    });
  }

  // Makes every row active that its slope does not hold firmly at a bound.
  void Activate(const auto& slope_of) {
    const double reach = 2 * reach_;
    std::vector<int> is_held(matrix().rows());
    ForEachHead([&](Index i, RowHead& head) {
      const double slope = slope_of(i, head);
      is_held[i] =
          std::max(head.alpha == 0 ? slope : 0, head.alpha == head.ceiling ? -slope : 0) > reach;
    });
    active_ = Kept(std::span(rows_->starts).first(is_held.size()),
                   [&](size_t i) { return is_held[i] == 0; });
  }

  // A head's ceiling is rounded, but being at it is kept exactly.
  void Load() {
    const Array margins = form().Margins(now_.x);
    const double most = form().Ceiling(goal().lambda);
    const double softness = form().Softness(goal().lambda) / unit_;
    const double shrinking = 1 / std::sqrt(unit_);
    const TwoClasses& classes = form().classes();
    Activate([&](Index i, RowHead& head) {
      const double weight = classes.weights[i];
      head.ceiling = static_cast<float>(most * weight * unit_);
      head.alpha = now_.alpha[i] < most * weight ? now_.alpha[i] * unit_ : head.ceiling;
      head.softness = static_cast<float>(softness / weight);
      head.gain = static_cast<float>(classes.signs[i] * rows_->norms[i] * shrinking);
      return head.slope = static_cast<float>(margins[i] - 1);
    });
    change_.setZero();
    shift_ = 0;
    imbalance_ = (matrix().signs() * now_.alpha).sum() * unit_;
  }

  double Slope(const RowHead& head, double shift) const {
    const double rest =
        head.slope + std::copysign(1.0, head.gain) * shift + head.softness * head.alpha;
    return rest + head.gain * Unit::Dot(rows_->Body(head), head.units, change_.data());
  }

  // Visits every active row, and then a few more times those that were furthest off: rows that are
  // nearly alike undo each other's steps, and would set the pace for all. Returns about the gap.
  double Sweep() {
    // Weak, as it is a feature that all rows share, but enough for a sweep to restore the balance.
    if (matrix().has_intercept())
      coupling_ = std::clamp(4 / static_cast<double>(active_.size()), 0.01, 1.0);
    const Tally tally = Visit(active_);
    shift_ += coupling_ * imbalance_;
    if (tally.moved > 0) reach_ = std::sqrt(tally.squares / tally.moved);
    const auto reach = static_cast<float>(reach_);
    RowList worst = Kept(active_, [&](size_t k) { return errors_[k] > reach; });
    active_ = Kept(active_, [&](size_t k) { return -errors_[k] <= reach; });
    const double repeats = std::min(8.0, tally.moved / 2 / static_cast<double>(worst.size() + 1));
    for (int repeat = 1; repeat <= repeats; ++repeat) Visit(worst);
    return tally.gap;
  }

  // Shuffles the rows, and steps in each. errors_ receives the size of each one's slope, negated
  // if a bound held the row.
  Tally Visit(RowList& rows) {
    constexpr Index kAhead = kIsSparse ? 8 : 2;
    const Index count = std::ssize(rows);
    RowList order(count);
    std::ranges::transform(VisitOrder(Order::kShuffled, count, seed_++).NextPass(), order.begin(),
                           [&](int32_t k) { return rows[k]; });
    errors_.resize(count);
    // Steps that overshoot speed up the end.
    const double relaxation = reach_ < 0.1 ? 1.3 : 1;
    const double coupling = coupling_;
    double shift = shift_;
    double balance = 0;
    double rise = 0;
    Index units = 0;
    Tally tally;
    for (Index k = 0; k < count; ++k) {
      const Unit* soon = &rows_->units[order[std::min(k + kAhead, count - 1)]];
      for (Index line = 0; line < (kIsSparse ? 4 : 8); ++line)
        __builtin_prefetch(reinterpret_cast<const char*>(soon) + 64 * line);

      RowHead& head = rows_->Head(order[k]);
      const double bend = head.gain * head.gain + head.softness + coupling + 1e-100;
      const double alpha = head.alpha;
      const double slope = Slope(head, shift);
      const double next =
          std::min<double>(std::max(alpha - slope * (relaxation / bend), 0.0), head.ceiling);
      const auto size = static_cast<float>(std::abs(slope));
      units += head.units;
      errors_[k] = next == alpha ? -size : size;
      if (next == alpha) continue;
      const double step = next - alpha;
      head.alpha = next;
      Unit::Add(rows_->Body(head), head.units, static_cast<float>(step * head.gain),
                change_.data());
      shift += coupling * std::copysign(1.0, head.gain) * step;
      balance += std::copysign(1.0, head.gain) * step;
      rise -= step * (slope + step * bend / 2);
      // A row pays for a short margin up to its ceiling, but stretching w is cheaper than a high
      // one.
      tally.gap += head.softness > 0
                       ? slope * slope / (2 * head.softness)
                       : std::max(alpha * slope,
                                  (alpha - std::min<double>(head.ceiling, 10 * next)) * slope);
      tally.squares += slope * slope;
      ++tally.moved;
    }
    objective_ += rise;
    imbalance_ += balance;
    shift_ = shift;
    work +=
        kWorkPerUnit * static_cast<double>(units) + kWorkPerVisit * static_cast<double>(count + 5);
    rows = std::move(order);
    return tally;
  }

  void Store() {
    const double most = form().Ceiling(goal().lambda);
    const Vector& weights = form().classes().weights;
    ForEachHead([&](Index i, const RowHead& head) {
      const double ceiling = most * weights[i];
      now_.alpha[i] = head.alpha < head.ceiling ? std::min(head.alpha / unit_, ceiling) : ceiling;
    });
    const Index last = matrix().features();
    const double intercept = now_.x[last] + matrix().Shift(now_.x) + shift_;
    now_.x.head(last) += change_.head(last).template cast<double>() * (1 / std::sqrt(unit_));
    now_.x[last] = intercept - matrix().Shift(now_.x);
  }

  StepResult Review() {
    constexpr int kPatience = 100;
    Store();
    const bool is_finite = std::isfinite(now_.x.sum() + now_.alpha.sum());
    if (is_finite && goal().lambda > 0) form().ChooseIntercept(now_.x);
    MarginPoint point = is_finite ? now_ : held();
    form().Stretch(point.x, goal().lambda);
    StepResult result = Offer(std::move(point));
    gap_ = std::min(result.certificate->Shortfall(), 1.0);
    objective_ = result.objective * (1 - std::max(result.certificate->gap, 0.0)) * unit_;
    idle_steps_ = gap_ < least_gap_ || gap_ > 1e-10 ? 0 : idle_steps_ + 1;
    least_gap_ = std::min(least_gap_, gap_);
    result.stalled = !is_finite || idle_steps_ > kPatience;
    return result;
  }

  uint64_t seed_;
  std::optional<FloatRows<Unit>> rows_;
  double unit_ = 1;  // The mean of the rows' squared lengths.

  MarginPoint now_;  // As the step began. Its w is that of its alpha.
  double gap_ = 1;
  double least_gap_ = kInfinity;
  int idle_steps_ = 0;

  RowList active_;
  std::vector<float> errors_;
  double reach_ = kInfinity;  // The typical slope. A steeper one holds a row firmly at its bound.
  double objective_ = 0;      // About the dual's.
  Eigen::VectorXf change_;    // Of w.
  double shift_ = 0;          // Of the intercept.
  double imbalance_ = 0;      // signs'alpha.
  double coupling_ = 0;       // The weight of its square.
};

}  // namespace

std::unique_ptr<BudgetedMethod> MakeDualCoordinate(MarginForm& form, MarginPoint start,
                                                   uint64_t seed) {
  if (form.matrix().IsSparse())
    return std::make_unique<DualCoordinate<SparseUnit>>(form, std::move(start), seed);
  return std::make_unique<DualCoordinate<DenseUnit>>(form, std::move(start), seed);
}

}  // namespace nadir
