// Kaczmarz's method: x is projected onto one equation after another. That is coordinate descent on
// the dual, |A'z|^2 / 2 - y'z, and x = A'z stays in the span of the rows, so it ends at the
// solution of least norm. Random rows are drawn evenly, which is Strohmer and Vershynin's rule for
// rows scaled to length 1: the scale of an equation makes no difference.
//
// In the asynchronous method (Liu, Wright and Sridhar) lost updates let x drift from A'z. Then z is
// the truth, and x is rebuilt from it between passes.
#include "core/coordinate/check_trigger.h"
#include "core/coordinate/coordinate_methods.h"
#include "core/forms/equations.h"
#include "core/linalg/lock_free.h"
#include "core/linalg/visit_order.h"

namespace nadir {
namespace {

// Side by side, so that a visit finds them in one cache line.
struct alignas(32) Equation {
  double y = 0;
  double z = 0;
  double inverse_square = 0;  // Of the row's length; 0 for a row of zeros.
};

// What one thread has met in a pass, as sums of squares.
struct alignas(128) Tally {
  double residuals = 0;
  double distances = 0;  // From x to the equations.
};

class Kaczmarz final : public Algorithm {
 public:
  Kaczmarz(const Forms& forms, const Start& start, int most_threads)
      : form_(forms.Equations()),
        order_(OrderNamed(start.method.order, Order::kShuffled), form_->y().size(), start.seed),
        most_threads_(most_threads),
        equations_(form_->y().size()),
        x_(Vector::Zero(forms.size())),
        y_norm_(form_->y().norm()) {
    const Vector& z = start.point.dual;
    if (z.size() != form_->y().size()) return;
    for (Index i = 0; i < z.size(); ++i) equations_[i].z = z[i];
    x_ = form_->Combine(z);
  }

  void Begin(std::span<const Goal> goals) override { trigger_.Begin(goals[0].tolerance); }

  StepResult Step() override {
    if (!rows_) MeasureRows();
    const int threads = rows_->IsSparse() ? std::min(most_threads_, PartsFor(work_)) : 1;
    if (threads > 1 && !is_drifting_) TakeSnapshot();
    const Tally tally = Pass(threads);
    const double residual = std::sqrt(tally.residuals);
    const bool worth_checking = trigger_.IsDue(residual > 0 ? residual / y_norm_ : 0);
    if (is_drifting_ && (worth_checking || IsRebuildDue(std::sqrt(tally.distances))))
      Rebuild(threads);
    const double square = x_.squaredNorm();
    return {square / 2, worth_checking, HasStalled(tally.distances, square)};
  }

  Point point() const override {
    Vector z = Dual();
    Point point = Point::Of(is_drifting_ ? form_->Combine(z) : x_);
    point.dual = std::move(z);
    return point;
  }

 private:
  // The last consistent state, and the passes since.
  struct Snapshot {
    Vector x;
    Vector z;
    int passes = 0;
    double first_distance = 0;
  };

  Vector Dual() const {
    return Vector::NullaryExpr(std::ssize(equations_), [&](Index i) { return equations_[i].z; });
  }
  Vector Scratch() const { return Vector(rows_->IsSparse() ? 0 : x_.size()); }

  void MeasureRows() {
    rows_ = form_->ReadRows();
    work_ = 2 * form_->Entries() + 20 * static_cast<double>(equations_.size());
    const Vector& y = form_->y();
    ForEachRange(y.size(), work_ / 2, [&](Range range) {
      Vector scratch = Scratch();
      for (Index i = range.begin; i < range.end; ++i) {
        const double square = SquaredNorm(rows_->Read(i, scratch.data()));
        equations_[i] = {y[i], equations_[i].z, std::isnormal(square) ? 1 / square : 0};
      }
    });
  }

  Tally Pass(int threads) {
    const std::span<const int32_t> visits = order_.NextPass();
    std::vector<Tally> tallies(threads);
    Vector scratch = Scratch();  // Only dense rows use it, and they have one thread.
    LockFreePass(threads, std::ssize(visits), work_, [&](int thread, Range piece) {
      if (threads > 1) return Project<SharedAccess>(visits, piece, nullptr, tallies[thread]);
      Project<OwnAccess>(visits, piece, scratch.data(), tallies[thread]);
    });
    Tally total;
    for (const Tally& tally : tallies) {
      total.residuals += tally.residuals;
      total.distances += tally.distances;
    }
    return total;
  }

  template <class Access>
  void Project(std::span<const int32_t> visits, Range piece, double* scratch, Tally& tally) {
    constexpr Index kAhead = 4;
    for (Index k = piece.begin; k < piece.end; ++k) {
      if (k + kAhead < std::ssize(visits)) {
        rows_->Prefetch(visits[k + kAhead]);
        __builtin_prefetch(&equations_[visits[k + kAhead]]);
      }
      Equation& equation = equations_[visits[k]];
      const Row row = rows_->Read(visits[k], scratch);
      const double residual = equation.y - Dot<Access>(row, x_.data());
      const double step = residual * equation.inverse_square;
      Axpy<Access>(step, row, x_.data());
      Access::Add(equation.z, step);
      tally.residuals += residual * residual;
      tally.distances += residual * step;
    }
  }

  void TakeSnapshot() {
    snapshot_ = {x_, Dual()};
    is_drifting_ = true;
  }

  // The drift is about a fixed share of the way that x has come, and must stay under the way to go.
  bool IsRebuildDue(double distance) {
    constexpr int kMostPasses = 16;
    if (snapshot_.passes++ == 0) snapshot_.first_distance = distance;
    return snapshot_.passes >= kMostPasses ||
           !(distance > 4 * drift_share_ * snapshot_.first_distance);
  }

  // One thread never raises the dual objective. If several did, their passes are undone.
  void Rebuild(int threads) {
    const Vector z = Dual();
    Vector x = form_->Combine(z);
    const double rise =
        (x - snapshot_.x).dot(x + snapshot_.x) / 2 - form_->y().dot(z - snapshot_.z);
    if (rise <= 1e-10 * snapshot_.x.squaredNorm()) {
      drift_share_ = (x - x_).norm() / (x - snapshot_.x).norm();
      x_ = std::move(x);
    } else {
      x_ = snapshot_.x;
      for (Index i = 0; i < z.size(); ++i) equations_[i].z = snapshot_.z[i];
      most_threads_ = std::max(threads / 2, 1);
      drift_share_ = 1;
    }
    is_drifting_ = false;
  }

  // Once x is as near to the equations as rounding can tell, and comes no nearer.
  bool HasStalled(double distances, double square) {
    const double rounding = 1e-28 * static_cast<double>(equations_.size()) * square;
    idle_passes_ = distances > rounding || distances < best_distances_ ? 0 : idle_passes_ + 1;
    best_distances_ = std::min(best_distances_, distances);
    return idle_passes_ >= 50;
  }

  std::shared_ptr<const EquationsForm> form_;
  std::unique_ptr<Rows> rows_;
  VisitOrder order_;
  int most_threads_;
  double work_ = 0;  // Of a pass.
  std::vector<Equation> equations_;
  Vector x_;
  double y_norm_;

  bool is_drifting_ = false;
  Snapshot snapshot_;
  double drift_share_ = 1;

  CheckTrigger trigger_;
  double best_distances_ = kInfinity;
  int idle_passes_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeKaczmarz(const Forms& forms, const Start& start) {
  return std::make_unique<Kaczmarz>(forms, start, 1);
}

std::unique_ptr<Algorithm> MakeAsyncKaczmarz(const Forms& forms, const Start& start) {
  return std::make_unique<Kaczmarz>(forms, start, Processors());
}

}  // namespace nadir
