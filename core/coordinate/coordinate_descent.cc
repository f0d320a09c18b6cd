// Coordinate descent: cyclic, random, by blocks, and asynchronous (Liu, Wright and others).
//
// What a pass ends with is only the coordinates' values. Their step is measured on the data, and
// shortened if it overshoots, so stale reads and lost updates can slow a pass but not mislead it.
#include <random>

#include "core/algorithms/headway.h"
#include "core/coordinate/check_trigger.h"
#include "core/coordinate/coordinate_methods.h"
#include "core/coordinate/sweeps.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/sum_over_ranges.h"

namespace nadir {
namespace {

// What a sweep has found and done.
struct Survey {
  // The change in g and in the linear part of f, by the step that the sweep ends with.
  double change = 0;
  // The multiple of that step at which a variable would meet a kink or a bound.
  double room = kInfinity;
  // Of the violations before it: the largest under an L1 weight alone, with those variables' norm,
  // and the others' squares over their curvatures.
  double largest = 0;
  double size = 0;
  double squares = 0;

  static Survey Of(const Coordinate& c, double end) {
    const double step = end - c.value;
    // Arranged so that a short step keeps its digits.
    const double change = (c.slope + c.term.l2 * (c.value + end) / 2) * step +
                          c.term.l1 * (std::abs(end) - std::abs(c.value));
    Survey survey{change};
    const double violation = std::abs(c.term.Violation(c.value, c.slope));
    if (c.term.l1 > 0 && c.term.l2 == 0) {
      survey.largest = violation;
      survey.size = std::max(std::abs(c.value), std::abs(end));
    } else {
      survey.squares = violation / (c.term.l2 > 0 ? c.term.l2 : c.curvature) * violation;
    }
    if (step != 0)
      survey.room = c.term.IsSmoothAt(end) ? (c.term.PieceEnd(end, step) - c.value) / step : 1;
    return survey;
  }

  Survey operator+(const Survey& other) const {
    return {change + other.change, std::min(room, other.room), std::max(largest, other.largest),
            size + other.size, squares + other.squares};
  }

  // About the duality gap before the sweep.
  double Gap() const { return largest * size + squares / 2; }
};

Survey Surveyed(std::span<const Coordinate> coordinates, const Vector& ends) {
  return SumOverRanges(ends.size(), kCoordinateWork * static_cast<double>(ends.size()),
                       [&](Range range) {
                         Survey sum;
                         for (Index slot = range.begin; slot < range.end; ++slot)
                           sum = sum + Survey::Of(coordinates[slot], ends[slot]);
                         return sum;
                       });
}

class CoordinateDescent final : public Algorithm {
 public:
  CoordinateDescent(std::shared_ptr<CoordinateForm> form, const Start& start, int most_threads)
      : form_(std::move(form)),
        order_(OrderNamed(start.method.order, Order::kCyclic)),
        block_size_(start.method.block_size.value_or(1)),
        seeds_(start.seed),
        most_threads_(most_threads) {
    form_->MoveTo(start.point);
  }

  void Begin(std::span<const Goal> goals) override {
    lambda_ = goals[0].lambda;
    trigger_.Begin(goals[0].tolerance);
    threads_ = most_threads_;
    passes_ = 0;
    headway_ = {};
  }

  StepResult Step() override {
    if (passes_++ == 0) objective_ = form_->Objective(lambda_);
    Survey survey;
    for (Index group = 0; group < form_->groups(); ++group) {
      CheckInterrupt();
      survey = survey + Descend(form_->Expand(group, lambda_));
    }
    Search(survey);
    const double gap = objective_ != 0 ? survey.Gap() / std::abs(objective_) : 0;
    return {objective_, trigger_.IsDue(gap),
            headway_.IdleSteps(objective_, gap) >= 50 + passes_ / 4};
  }

  Point point() const override { return form_->point(); }

 private:
  // Sweeps the model and proposes a step.
  Survey Descend(CoordinateModel& model) {
    const auto work = static_cast<double>(model.work_before().back());
    const int threads = model.Open(std::min(threads_, PartsFor(work)));
    Vector values = block_size_ > 1 ? SweepBlocks(model, order_, seeds_(), block_size_)
                                    : SweepSingly(model, order_, seeds_(), threads);
    const std::span<const Coordinate> coordinates = model.coordinates();
    Survey survey = Surveyed(coordinates, values);
    double& change = survey.change;
    if (!(change < 0 && std::isfinite(change))) {
      for (Index slot = 0; slot < values.size(); ++slot) values[slot] = coordinates[slot].value;
      change = 0;
    }
    // The whole step lowers the model if the best share of it is a half or more, as it is for one
    // thread. Far less means that the threads undo each other's work.
    const double bend = model.Bend(values);
    const double best_share = bend > 0 ? -change / bend : 1;
    if ((best_share < 0.25 || change == 0) && threads > 1) threads_ = threads / 2;
    const double share = best_share >= 0.5 ? 1 : best_share;
    model.Propose(share);
    change *= share;
    if (share < 1) survey.room = 1;
    return survey;
  }

  void Search(const Survey& survey) {
    const double ceiling = objective_ + Noise(objective_);
    for (double share = 1; share > 1e-16; share /= share > 0.1 ? 2 : 8) {
      const double found = form_->Try(share, lambda_);
      if (found <= ceiling + 1e-4 * share * survey.change ||
          (form_->IsQuadratic() && std::isfinite(found))) {
        objective_ = found;
        if (share == 1 && !form_->IsConvex(lambda_)) Extend(std::min(survey.room, 1e3));
        return form_->Accept();
      }
    }
  }

  // A convex stand-in for the penalty is too cautious, so go on while the objective falls.
  void Extend(double room) {
    for (double share = 2; 1.01 * share < room; share *= 2) {
      const double found = form_->Try(share, lambda_);
      if (!(found < objective_ - Noise(objective_))) {
        form_->Try(share / 2, lambda_);
        return;
      }
      objective_ = found;
    }
  }

  std::shared_ptr<CoordinateForm> form_;
  Order order_;
  Index block_size_;
  std::mt19937_64 seeds_;  // One for each sweep.
  int most_threads_;
  CheckTrigger trigger_;
  double lambda_ = 0;
  double objective_ = 0;

  // Since the goal was set.
  int threads_ = 1;
  Index passes_ = 0;
  Headway headway_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeCoordinate(const Forms& forms, const Start& start) {
  return std::make_unique<CoordinateDescent>(forms.Coordinates(), start, 1);
}

std::unique_ptr<Algorithm> MakeAsyncCoordinate(const Forms& forms, const Start& start) {
  return std::make_unique<CoordinateDescent>(forms.Coordinates(), start, Processors());
}

}  // namespace nadir
