// Coordinate descent is slow on columns that are strongly correlated or of extreme scale. Methods
// that factor a matrix of the non-zeros are not, so one of them finishes if those are few.
#include "core/margin/sparse_handover.h"

#include "core/margin/composite_method.h"
#include "core/margin/margin_method.h"

namespace nadir {
namespace {

class SparseHandover final : public Algorithm {
 public:
  SparseHandover(MarginForm& form, MarginPoint start)
      : form_(form), sweeps_(MakePrimalCoordinate(form, std::move(start))) {}

  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    steps_ = 0;
    Present().Begin(goals);
  }

  StepResult Step() override {
    if (!factors_ && IsDue()) {
      factors_ = MakeCompositeMethod(FactoringMethod(form_.settings()), form_, {sweeps_->point()});
      factors_->Begin(goals_);
      sweeps_.reset();
    }
    StepResult result = Present().Step();
    ++steps_;
    has_stalled_ = result.stalled;
    if (!factors_ && IsDue()) result.stalled = false;
    return result;
  }

  Point point() const override { return Present().point(); }

 private:
  Algorithm& Present() const { return factors_ ? *factors_ : *sweeps_; }

  // The more non-zeros, the longer it waits.
  bool IsDue() const {
    constexpr double kMostNonZeros = 4096;
    const auto used = static_cast<double>((sweeps_->held().x.array() != 0).count());
    const double usual = form_.settings().is_squared ? 25 : 100;
    return used <= kMostNonZeros &&
           (has_stalled_ || steps_ > usual * (1 + std::pow(used / 500, 2)));
  }

  MarginForm& form_;
  std::unique_ptr<MarginMethod> sweeps_;
  std::unique_ptr<Algorithm> factors_;
  std::span<const Goal> goals_;
  double steps_ = 0;
  bool has_stalled_ = false;
};

}  // namespace

std::unique_ptr<Algorithm> MakeSparseHandover(MarginForm& form, MarginPoint start) {
  return std::make_unique<SparseHandover>(form, std::move(start));
}

}  // namespace nadir
