#include "core/nuclear/subspace_admm.h"

#include <utility>

#include "core/driver/check_schedule.h"
#include "core/nuclear/dense_sweeper.h"

namespace nadir {
namespace {

constexpr double kRelaxation = 1.7;
// The threshold stays within these shares of the data's norm.
constexpr double kLeastThreshold = 1e-14;
constexpr double kMostThreshold = 1e4;
// About the least that |Y'|_2 - 1 is, as a multiple of Errors::dual.
constexpr double kBestCalibration = 0.6;

// The two parts of the relative gap, as a sweep shows them.
struct Errors {
  double primal = 0;
  double dual = 0;  // |Y'|_2 - 1, as it would be if Y' - Y had no special direction.
};

// About what the loss of L = 0 would be without the huge entries, from a sample of the others.
double OrdinaryLoss(const EntryLoss& loss) {
  constexpr Index kSample = 4096;
  constexpr Index kPrime = 2'654'435'761;
  const Index entries = loss.targets.size();
  const Index sampled = std::min(entries, kSample);
  std::vector<double> sizes;
  for (Index k = 0; k < sampled; ++k) {
    const double size = std::abs(loss.targets(k * kPrime % entries));
    if (size > 0) sizes.push_back(size);
  }
  if (sizes.empty()) return kInfinity;
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  const double share = static_cast<double>(sizes.size()) / static_cast<double>(sampled);
  return 4 * loss.bound * *median * share * static_cast<double>(entries);
}

class SubspaceAdmm final : public Algorithm {
 public:
  SubspaceAdmm(const EntryLoss& loss, const Start& start)
      : loss_(loss),
        size_(loss.TargetNorm()),
        ordinary_loss_(OrdinaryLoss(loss)),
        seed_(start.seed) {
    if (size_ == 0) size_ = 1;
    threshold_ = size_ / 10;
    const auto saved = start.state.find("threshold");
    if (saved != start.state.end() && saved->second.size() == 1 && saved->second[0] > 0) {
      threshold_ = Allowed(saved->second[0]);
      is_resumed_ = true;
    }
    is_single_ = loss.bound > 1e-8 && loss.softness < 1e8 * size_;
    Restart(EstimateAt(start.point, loss.targets.rows(), loss.targets.cols()));
  }

  void Begin(std::span<const Goal> goals) override { tolerance_ = goals[0].tolerance; }

  StepResult Step() override {
    const SweepSums sums = sweeper_->Sweep(threshold_, kRelaxation);
    ++steps_;
    StepResult result{.objective = sums.nuclear_norm + sums.loss};
    // Huge outliers swell the objective and do not change L, so errors are measured without them.
    const double scale = std::min(result.objective, ordinary_loss_ + 4 * sums.nuclear_norm);
    const Errors errors = ErrorsOf(sums, scale);
    const double expected = errors.primal + calibration_ * errors.dual;
    WatchPace(expected);
    if (steps_ > 1 && sums.change_squares > 0 && sums.slope_squares > 0 && scale > 0) {
      threshold_ = Allowed(threshold_ * Adaptation(sums, scale, errors));
    }
    result.stalled = WatchRounding(sums, expected);
    if (!schedule_.IsDue(steps_) && (sums.is_cramped || !IsPromising(errors))) return result;

    sweeper_->Sharpen();
    const double slack = SlackFor(std::max(tolerance_, expected));
    result.certificate = loss_.Certify(sweeper_->Estimate(), slack);
    if (scale < result.objective / 2 && errors.primal > tolerance_) {
      result.certificate->optimum = Optimum::kInDoubt;
    }
    schedule_.Postpone(steps_);
    last_check_ = steps_;
    if (expected <= 10 * tolerance_ && errors.dual > 0) {
      const double found = (result.certificate->Shortfall() - errors.primal) / errors.dual;
      calibration_ = std::clamp(1.1 * found, kBestCalibration, 100.0);
    }
    return result;
  }

  Point point() const override { return ToPoint(sweeper_->Estimate()); }
  SolverState state() const override { return {{"threshold", {threshold_}}}; }

 private:
  double Allowed(double threshold) const {
    return std::clamp(threshold, kLeastThreshold * size_, kMostThreshold * size_);
  }

  void Restart(const LowRankEstimate& from) {
    sweeper_.reset();
    sweeper_ = is_single_ ? MakeDenseSweeper<float>(loss_, from, threshold_, seed_)
                          : MakeDenseSweeper<double>(loss_, from, threshold_, seed_);
  }

  Errors ErrorsOf(const SweepSums& sums, double objective) const {
    Errors errors;
    if (sums.complementarity != 0) errors.primal = std::abs(sums.complementarity) / objective;
    if (loss_.IsConstraint()) {
      errors.primal = std::max(errors.primal, std::sqrt(sums.excess_squares) / size_);
    }
    errors.dual = std::sqrt(2 * static_cast<double>(sums.rank) * sums.change_squares /
                            static_cast<double>(loss_.targets.size()));
    return errors;
  }

  // A certificate costs several steps. The calibration may be out of date, so it only delays one.
  bool IsPromising(const Errors& errors) const {
    const int64_t waited = steps_ - last_check_;
    const double calibration = waited >= 6 + steps_ / 12 ? kBestCalibration : calibration_;
    return waited >= 2 + steps_ / 16 && errors.primal + calibration * errors.dual <= tolerance_;
  }

  // The factor on the threshold. It first falls to a tenth of the size of L over that of Y. Then it
  // balances, ever more gently, the primal residual, which is Y' - Y where the loss holds L in
  // place, and the dual one, which is the rest. Once the objective is good enough, it rises, which
  // trades the primal's spare accuracy for the dual's. In a slow solve, it also keeps either part
  // of the gap from falling far behind the other.
  double Adaptation(const SweepSums& sums, double objective, const Errors& errors) const {
    const double to_natural = objective / sums.slope_squares / threshold_;
    const double dual_error = calibration_ * errors.dual;
    const double good_enough = std::max(0.6 * tolerance_, is_slow_ ? 0.1 * dual_error : 0);
    if (errors.primal < std::min(good_enough, dual_error)) {
      return std::clamp(4 * to_natural, 1.0, 1.3);
    }
    if (is_slow_ && errors.primal > 100 * dual_error && to_natural < 1) return 0.95;
    if (to_natural < 1e-2) return 0.3;
    const auto steps = static_cast<double>(steps_);
    const bool is_opening = !is_resumed_ && steps < 30;
    if (is_opening && steps > 4 && to_natural < 1 / 0.15) return 0.85;
    const double held = sums.held_squares * threshold_ / (threshold_ + loss_.softness);
    const double balance = std::clamp(1.7 * (sums.change_squares - held) / held, 1e-4, 1e4);
    const double trust = is_opening ? std::min(steps / 10, 1.0) : 1;
    const double wish = std::pow(balance, 0.4 * trust) * std::pow(to_natural / 10, 1 - trust);
    return std::clamp(std::pow(wish, std::min(0.5, 6 / steps)), 0.6, is_opening ? 1 : 1.2);
  }

  // A solve is slow once twice the steps have not cut the error to a fifth.
  void WatchPace(double expected) {
    least_error_ = std::min(least_error_, expected);
    if (steps_ != next_look_) return;
    is_slow_ |= least_error_ > 0.2 * std::exchange(earlier_error_, least_error_);
    next_look_ *= 2;
  }

  // Moves to double precision when it is time. Returns whether even that is exhausted.
  bool WatchRounding(const SweepSums& sums, double expected) {
    constexpr int64_t kMostSingleSteps = 500;
    constexpr double kLeastSingleGap = 3e-6;
    // For so long, subspace iteration may still find a singular value.
    constexpr int kPatience = 50;
    const bool is_quiet = std::sqrt(sums.change_squares) <= 10 * sums.noise;
    if (!is_single_) {
      quiet_steps_ = is_quiet ? quiet_steps_ + 1 : 0;
    } else if (is_quiet || expected < kLeastSingleGap || steps_ > kMostSingleSteps) {
      is_single_ = false;
      Restart(sweeper_->Estimate());
    }
    return quiet_steps_ > kPatience;
  }

  const EntryLoss& loss_;
  double size_;
  double ordinary_loss_;
  uint64_t seed_;
  double threshold_ = 0;
  bool is_resumed_ = false;
  bool is_single_ = false;
  std::unique_ptr<DenseSweeper> sweeper_;
  double tolerance_ = 0;
  int64_t steps_ = 0;
  int quiet_steps_ = 0;
  int64_t next_look_ = 150;
  double least_error_ = kInfinity;
  double earlier_error_ = kInfinity;  // At the last look.
  bool is_slow_ = false;
  // It certifies whenever the driver would, so as to learn the factor on Errors::dual.
  CheckSchedule schedule_{0};
  int64_t last_check_ = 0;
  double calibration_ = kBestCalibration;
};

}  // namespace

std::unique_ptr<Algorithm> MakeSubspaceAdmm(const EntryLoss& loss, const Start& start) {
  return std::make_unique<SubspaceAdmm>(loss, start);
}

}  // namespace nadir
