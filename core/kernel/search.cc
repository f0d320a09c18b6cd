#include "core/kernel/search.h"

#include "core/kernel/matrix.h"
#include "core/kernel/working_set.h"
#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"

namespace nadir::kernel {
namespace {

// A working set is solved to this share of its violation.
constexpr double kInnerShare = 0.1;
// One that holds every row has no others to wait for, and goes at once to this violation.
constexpr double kWholeViolation = 2e-4;
// The search turns to the rows in play once they are at most this share of all. It saves less
// where their whole columns are cached.
constexpr double kShrunkShare = 0.4;
constexpr double kShrunkShareIfCached = 0.22;
// A row at a bound stays in play within this share of the worst violation.
constexpr double kReach = 0.3;
// The working set doubles after each free variable has moved this often on the way to one aim.
constexpr Index kPatience = 10;
// The typical errors in a score that are too much for each precision.
constexpr double kMostSingleNoise = 0.03;
constexpr double kMostNoise = 0.1;

// The variables that are free, or at a bound that they may soon leave.
Indices InPlay(const Box& box, const Box::Standing& standing) {
  const double reach = kReach * standing.extremes.violation();
  const double level = standing.intercept;
  Indices rows(box.size() + 1);
  Index count = 0;
  for (Index i = 0; i < box.size(); ++i) {
    const double pull = box.gradient[i] - level;
    rows[count] = i;
    count += (box.CanRise(i) & (pull > -reach)) | (box.CanFall(i) & (pull < reach));
  }
  rows.resize(count);
  return rows;
}

template <class Real>
class SearchIn final : public Search {
  static constexpr bool kSingle = std::is_same_v<Real, float>;

 public:
  explicit SearchIn(const Task& task)
      : task_(task),
        entries_(CacheEntries(task)),
        part_entries_(std::min(entries_ / 2, Square(kShrunkShare * task.size())) / kSide * kSide),
        memory_(entries_),
        matrix_(task.coding, task.features, task.classes.rows,
                {memory_.data() + part_entries_, static_cast<size_t>(entries_ - part_entries_)}) {}

  bool IsSingle() const override { return kSingle; }

  Vector Scores(const Vector& beta) override {
    const Indices support = SupportOf(beta);
    return matrix_.Combine(support, Gather(beta, support));
  }

  Halt Improve(Box& box, Aim aim) override {
    dual_ = DualObjective(box, task_.classes.signs);
    end_ = cycles_ + aim.cycles;
    while (true) {
      const double noise = task_.Noise(box.beta, false);
      if (!(noise < kMostNoise)) return kSingle ? Halt::kNeedsDouble : Halt::kOnlyRounding;
      if (kSingle &&
          (task_.Noise(box.beta, true) > kMostSingleNoise || 2 * wasted_ > cycles_ + 1e6))
        return Halt::kNeedsDouble;
      const Box::Standing standing = box.Assess();
      const double gap = Relative(standing.gap, dual_);
      if (gap <= aim.gap) {
        revisits_ = 0;
        return Halt::kNone;
      }
      if (cycles_ >= end_) return Halt::kNone;
      least_violation_ = 2 * (noise + kEpsilon);
      const bool may_shrink = box.size() > 2 * working_rows_ && (gap < 0.5 || ++turns_ % 8 == 0);
      const Indices rows = may_shrink ? InPlay(box, standing) : Indices();
      const Index count = std::ssize(rows);
      const double share = count <= matrix_.slots() ? kShrunkShareIfCached : kShrunkShare;
      const bool shrinks = count > 0 && count <= share * box.size();
      if (!(shrinks && WorkOnPart(box, rows, aim.gap)) &&
          !TakeStep(matrix_, box, standing, last_set_))
        return kSingle && wasted_ > 0 ? Halt::kNeedsDouble : Halt::kAtRest;
    }
  }

 private:
  static Index Square(double rows) {
    const Index padded = PanelsFor(static_cast<Index>(rows)) * kSide;
    return padded * padded;
  }

  static Index CacheEntries(const Task& task) {
    const double allowed = task.settings.cache_bytes / task.settings.side_by_side / sizeof(Real);
    const Index useful = Square(task.size()) + Square(kShrunkShare * task.size());
    return static_cast<Index>(std::min(allowed, static_cast<double>(useful)));
  }

  // Shrinking: the other rows learn only of the net change, at the end. False if there was none.
  bool WorkOnPart(Box& box, IndexSpan rows, double gap) {
    KernelMatrix<Real> matrix =
        matrix_.Part(rows, {memory_.data(), static_cast<size_t>(part_entries_)});
    Box part = box.Part(rows);
    const double first_dual = dual_;
    Indices last_set;
    part.may_scale = box.MostScale() > 1;
    for (Box::Standing standing = part.Assess(); TakeStep(matrix, part, standing, last_set);) {
      standing = part.Assess();
      if (cycles_ >= end_ || Relative(standing.gap, dual_) <= 0.9 * gap) break;
    }
    dual_ = first_dual;
    last_set_.clear();
    return Adopt(matrix_, box, rows, part.beta);
  }

  // False if nothing moved.
  bool TakeStep(KernelMatrix<Real>& matrix, Box& box, const Box::Standing& standing, Indices& set) {
    CheckInterrupt();
    const double violation = standing.extremes.violation();
    if (!(violation > 2 * least_violation_)) return false;
    set = ChooseWorkingSet(box, standing, set, working_rows_);
    Box part = box.Part(set);
    block_.setZero(PaddedSize(part.size()), PaddedSize(part.size()));
    matrix.ReadBlock(set, block_);
    double aim = kInnerShare * violation;
    if (part.size() == task_.size()) aim = std::min(aim, kWholeViolation);
    const Effort effort = SolveWorkingSet(block_, part, std::max(aim, least_violation_));
    cycles_ += effort.cycles + 30 * static_cast<double>(box.size()) + 1e4;
    if (!effort.has_converged) wasted_ += effort.cycles + 1;
    WatchRevisits(box, set, part.beta);
    return part.beta.allFinite() && Adopt(matrix, box, set, part.beta);
  }

  // Free variables that are strongly coupled settle only in one set.
  void WatchRevisits(const Box& box, IndexSpan set, const Vector& beta) {
    for (Index k = 0; k < beta.size(); ++k)
      revisits_ += box.IsFree(set[k]) && beta[k] != box.beta[set[k]];
    Index free = 0;
    for (Index i = 0; i < box.size(); ++i) free += box.CanRise(i) & box.CanFall(i);
    if (revisits_ <= kPatience * free || 2 * free <= working_rows_) return;
    working_rows_ = std::min(2 * working_rows_, kMostWorkingRows);
    revisits_ = 0;
  }

  // Gives these variables their new values. False if they had them already.
  bool Adopt(KernelMatrix<Real>& matrix, Box& box, IndexSpan variables, const Vector& beta) {
    const Vector all_changes = beta - Gather(box.beta, variables);
    const Indices positions = SupportOf(all_changes);
    if (positions.empty()) return false;
    const Vector changes = Gather(all_changes, positions);
    const Indices moved = Pick(variables, positions);
    const Vector before = Gather(box.gradient, moved);
    box.gradient -= matrix.Combine(moved, changes);
    for (Index k = 0; k < changes.size(); ++k) {
      box.beta[moved[k]] = beta[positions[k]];
      box.gradient[moved[k]] -= box.ridge[moved[k]] * changes[k];
    }
    dual_ += changes.dot(before + Gather(box.gradient, moved)) / 2;
    cycles_ += matrix.TakeCycles();
    return true;
  }

  const Task& task_;
  Index entries_;
  Index part_entries_;  // The first of them, for the rows in play.
  Buffer<Real> memory_;
  KernelMatrix<Real> matrix_;
  MatrixOf<Real> block_;
  Indices last_set_;
  Index working_rows_ = kFirstWorkingRows;
  Index turns_ = 0;
  Index revisits_ = 0;
  double dual_ = 0;
  double least_violation_ = 0;
  double cycles_ = 0;
  double wasted_ = 0;  // On working sets that were left unsolved.
  double end_ = 0;
};

}  // namespace

std::unique_ptr<Search> Search::Of(const Task& task, bool is_single) {
  if (is_single) return std::make_unique<SearchIn<float>>(task);
  return std::make_unique<SearchIn<double>>(task);
}

double DualObjective(const Box& box, const Vector& signs) {
  return box.beta.dot(signs + box.gradient) / 2;
}

}  // namespace nadir::kernel
