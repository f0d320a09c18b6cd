// Coordinate descent is quickest at a small C and on wide data of even scale, and can be slower
// without limit elsewhere. Newton's method costs about the same everywhere. The trend of the gap
// decides between them.
#include "core/margin/band_system.h"
#include "core/margin/margin_method.h"

namespace nadir {
namespace {

class CoordinateNewton final : public Algorithm {
 public:
  CoordinateNewton(MarginForm& form, MarginPoint start, uint64_t seed)
      : form_(form), sweeps_(MakeDualCoordinate(form, std::move(start), seed)) {}

  // C only rises, so Newton's method stays once it has taken over.
  void Begin(std::span<const Goal> goals) override {
    goals_ = goals;
    history_.clear();
    if (sweeps_) sweeps_->work = 0;
    Present().Begin(goals);
  }

  StepResult Step() override {
    if (sweeps_) sweeps_->allowance = std::max(sweeps_->work / 2, kTrial * NewtonWork() / 2);
    StepResult result = Present().Step();
    if (newton_ || result.certificate->Meets(goals_[0].tolerance)) return result;
    if (std::exchange(result.stalled, false) || IsTooSlow(*result.certificate)) {
      newton_ = MakePrimalNewton(form_, sweeps_->held());
      newton_->Begin(goals_);
      sweeps_.reset();
    }
    return result;
  }

  Point point() const override { return Present().point(); }

 private:
  // The share of the work of Newton's method that coordinate descent may always have.
  static constexpr double kTrial = 0.1;

  struct Mark {
    double work;
    double gap;  // The least so far.
  };

  Algorithm& Present() const { return newton_ ? *newton_ : static_cast<MarginMethod&>(*sweeps_); }

  double NewtonWork() const {
    constexpr double kSteps = 25;
    const SignedRows& matrix = form_.matrix();
    const double pass =
        (matrix.IsSparse() ? 1 : 0.4) * matrix.entries() + 15 * static_cast<double>(matrix.rows());
    const Array& alpha = sweeps_->held().alpha;
    const auto support =
        static_cast<double>(alpha.size() > 0 ? (alpha > 0).count() : matrix.rows() / 2);
    const double size = std::min(support, static_cast<double>(matrix.features()));
    const double iterated = 100 * pass;
    const double factored = BandSystem::FactorWork(size) +
                            3 * BandSystem::GramWork(matrix, std::min(support, 10 * size)) / kSteps;
    return kSteps * (pass + (size > BandSystem::kLargestFactor ? iterated : factored));
  }

  bool IsTooSlow(const Certificate& certificate) {
    const double work = sweeps_->work;
    const double gap =
        std::min(certificate.Shortfall(), history_.empty() ? 1 : history_.back().gap);
    history_.push_back({work, gap});
    const Mark earlier = history_.size() > 1 ? history_[history_.size() / 2 - 1] : Mark{0, 1};
    const double left =
        (work - earlier.work) * std::log(gap / goals_[0].tolerance) / std::log(earlier.gap / gap);
    const double rival = NewtonWork();
    return work > kTrial * rival && (!(left < rival) || work > 2 * rival);
  }

  MarginForm& form_;
  std::unique_ptr<BudgetedMethod> sweeps_;
  std::unique_ptr<MarginMethod> newton_;
  std::span<const Goal> goals_;
  std::vector<Mark> history_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeCoordinateNewton(MarginForm& form, MarginPoint start,
                                                uint64_t seed) {
  return std::make_unique<CoordinateNewton>(form, std::move(start), seed);
}

}  // namespace nadir
