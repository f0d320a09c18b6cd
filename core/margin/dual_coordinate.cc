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

struct Record {
  double alpha;
  float ceiling;
  float softness;
  float slope;  // The row's margin less 1, when the step began.
  float gain;   // Its sign times its length.
  uint32_t first;
  uint32_t units;
};

// What a sweep saw of the rows that it moved, each as it was visited.
struct Tally {
  double gap = 0;
  double squares = 0;  // Of their slopes.
  double moved = 0;
};

using RowList = std::vector<int32_t>;

template <class Holds>
RowList Kept(const RowList& rows, const Holds& holds) {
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
      records_ = Buffer<Record>(matrix().rows());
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
      Recall(true);
      work += pass / 4;
      earlier = 0;
    }
    work += pass;
    return Review();
  }

  void ForEachRecord(const auto& visit) {
    ForEachRange(matrix().rows(), 8 * static_cast<double>(matrix().rows()), [&](Range range) {
      for (Index i = range.begin; i < range.end; ++i) visit(i, records_[i]);
    });
  }

  // A record's ceiling is rounded, but being at it is kept exactly.
  void Load() {
    const Array margins = form().Margins(now_.x);
    const double most = form().Ceiling(goal().lambda);
    const double softness = form().Softness(goal().lambda) / unit_;
    const double shrinking = 1 / std::sqrt(unit_);
    const TwoClasses& classes = form().classes();
    ForEachRecord([&](Index i, Record& record) {
      const double weight = classes.weights[i];
      const auto ceiling = static_cast<float>(most * weight * unit_);
      record = {.alpha = now_.alpha[i] < most * weight ? now_.alpha[i] * unit_ : ceiling,
                .ceiling = ceiling,
                .softness = static_cast<float>(softness / weight),
                .slope = static_cast<float>(margins[i] - 1),
                .gain = static_cast<float>(classes.signs[i] * rows_->norms[i] * shrinking),
                .first = rows_->starts[i],
                .units = rows_->starts[i + 1] - rows_->starts[i]};
    });
    change_.setZero();
    shift_ = 0;
    imbalance_ = (matrix().signs() * now_.alpha).sum() * unit_;
    Recall(false);
  }

  double Slope(const Record& record, double shift) const {
    const float dot = Unit::Dot(&rows_->units[record.first], record.units, change_.data());
    return record.slope + std::copysign(1.0, record.gain) * shift + record.softness * record.alpha +
           record.gain * dot;
  }

  // Makes every row active that its margin does not hold firmly at a bound.
  void Recall(bool has_moved) {
    const double reach = 2 * reach_;
    RowList all(matrix().rows());
    ForEachRange(matrix().rows(), matrix().entries(), [&](Range range) {
      for (Index i = range.begin; i < range.end; ++i) {
        const Record& record = records_[i];
        const double slope = has_moved ? Slope(record, shift_) : record.slope;
        const bool is_held = ((record.alpha == 0) & (slope > reach)) |
                             ((record.alpha == record.ceiling) & (slope < -reach));
        all[i] = is_held ? -1 : static_cast<int32_t>(i);
      }
    });
    active_ = Kept(all, [&](size_t k) { return all[k] >= 0; });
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
    constexpr Index kAhead = 8;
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
      __builtin_prefetch(&records_[order[std::min(k + 2 * kAhead, count - 1)]]);
      const Record& soon = records_[order[std::min(k + (kIsSparse ? kAhead : 2), count - 1)]];
      const char* ahead = reinterpret_cast<const char*>(&rows_->units[soon.first]);
      for (Index line = 0; line < (kIsSparse ? 4 : 8); ++line)
        __builtin_prefetch(ahead + 64 * line);

      Record& record = records_[order[k]];
      const double bend = record.gain * record.gain + record.softness + coupling + 1e-100;
      const double alpha = record.alpha;
      const double slope = Slope(record, shift);
      const double next =
          std::min<double>(std::max(alpha - slope * (relaxation / bend), 0.0), record.ceiling);
      const auto size = static_cast<float>(std::abs(slope));
      units += record.units;
      errors_[k] = next == alpha ? -size : size;
      if (next == alpha) continue;
      const double step = next - alpha;
      record.alpha = next;
      Unit::Add(&rows_->units[record.first], record.units, static_cast<float>(step * record.gain),
                change_.data());
      shift += coupling * std::copysign(1.0, record.gain) * step;
      balance += std::copysign(1.0, record.gain) * step;
      rise -= step * (slope + step * bend / 2);
      // A row pays for a short margin up to its ceiling, but stretching w is cheaper than a high
      // one.
      tally.gap += record.softness > 0
                       ? slope * slope / (2 * record.softness)
                       : std::max(alpha * slope,
                                  (alpha - std::min<double>(record.ceiling, 10 * next)) * slope);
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
    ForEachRecord([&](Index i, const Record& record) {
      const double ceiling = most * weights[i];
      now_.alpha[i] =
          record.alpha < record.ceiling ? std::min(record.alpha / unit_, ceiling) : ceiling;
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

  Buffer<Record> records_;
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
