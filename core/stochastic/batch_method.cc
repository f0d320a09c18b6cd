#include "core/stochastic/batch_method.h"

#include <atomic>

#include "core/linalg/interrupt.h"
#include "core/linalg/lock_free.h"
#include "core/stochastic/batch_rules.h"
#include "core/stochastic/block_method.h"
#include "core/stochastic/pass_method.h"
#include "core/stochastic/row_survey.h"
#include "core/stochastic/stochastic_methods.h"

namespace nadir {
namespace {

// Dual averaging keeps its exact zeros, except where a kink in the loss keeps the iterates astir.
Averaging UsualAveraging(BatchRule rule, const FiniteSum& sum) {
  const bool has_kink = sum.Linear() != nullptr && !sum.Linear()->loss.IsSmooth();
  return rule == BatchRule::kDualAveraging && !has_kink ? Averaging::kNone : Averaging::kWeighted;
}

template <class Real>
class BatchMethod final : public PassMethod {
  using Rules = BatchRules<Real>;
  using Values = typename Rules::Values;
  using Gradient = std::unique_ptr<BatchGradient<Real>>;

 public:
  BatchMethod(BatchRule rule, const std::shared_ptr<const FiniteSum>& sum, const Start& start,
              Index size, Gradient gradient)
      : PassMethod(sum, start, UsualAveraging(rule, *sum), size),
        rule_(rule),
        momentum_(start.method.momentum.value_or(rule == BatchRule::kAdam ? 0.9 : 0)) {
    gradients_.push_back(std::move(gradient));
  }

 private:
  void Prepare(const Trail& /*from*/) override {
    // Enough terms for their gradients to cost more than the update of every variable.
    constexpr Index kLeastBatch = 16;
    const auto cheap = static_cast<Index>(std::ceil(1 / form().Density()));
    Calibration& known = calibration();
    known.most_terms =
        std::min(std::max(static_cast<double>((weights() > 0).count()), known.most_terms),
                 double{kMaxDimension});
    batch_ = std::min(options().batch.value_or(std::max(kLeastBatch, cheap)),
                      static_cast<Index>(known.most_terms));
    if (known.joint == 0) known.joint = JointCurvature();
    Array loads = Array::Constant(weights().size(), load());
    if (const LinearTerms* linear = form().Linear())
      loads = known.scales.bend * RowSurvey(*linear, metric(), weights()).sizes;
    PlanVisits(loads, 2 * (load() + static_cast<double>(batch_) * known.joint));
    if (rule_ != BatchRule::kAdam) {
      rules_.emplace(penalty(), metric());
      return;
    }

    // Adam divides by the size of a gradient. Its units put the expected size back.
    const Array sizes = (2 * known.scales.loss * known.scales.bend * known.scales.squares.array() /
                         static_cast<double>(batch_))
                            .sqrt();
    floors_ = (sizes > 0).select(1e-8 * sizes, 1).template cast<Real>();
    rules_.emplace(penalty(), IsGuarded() ? Vector(metric().array() * sizes) : metric());
  }

  // By the power method, on a sample of the terms, which errs on the high side.
  double JointCurvature() {
    constexpr Index kLeastSample = 512;
    constexpr int kRounds = 8;
    Visits all(weights(), weights(), kInfinity, Order::kShuffled, 0);
    TermSpan sample = all.OfPass(0);
    sample = sample.first(std::min(std::ssize(sample), std::max(batch_, kLeastSample)));
    const Array roots = metric().array().sqrt();
    // Not constant, as a multinomial's or a symmetric network's top direction may have mean 0.
    Vector v = Array::LinSpaced(roots.size(), 1, static_cast<double>(roots.size())).sin() + 0.5;
    for (int round = 0; round < kRounds; ++round) {
      CheckInterrupt();
      v = roots * form().Stretch(sample, weights().data(), roots * v.normalized().array()).array();
    }
    const double bend = calibration().scales.bend;
    return std::min(load(), bend * v.norm() / static_cast<double>(sample.size()) + ridge());
  }

  Trail Pass(const Trail& from, TermSpan terms) override {
    const Index size = from.point.size();
    const double work = 2 * form().Density() * static_cast<double>(size * std::ssize(terms));
    const int threads = rule_ == BatchRule::kLockFree ? PartsFor(work) : 1;
    // Momentum lengthens the steps by 1 / (1 - momentum), which only smooth curvature can bear.
    const double kept = rule_ == BatchRule::kMomentum ? 1 - momentum_ : 1;
    const double curvature =
        load() / static_cast<double>(batch_) + calibration().joint * threads * kept;
    schedule_ = MakeSchedule(batch_, curvature);
    length_factor_ = IsGuarded() || schedule_.rule == StepRule::kInverse ? kept : 1;

    x_ = (from.point + from.lag).template cast<Real>();
    mean_ = from.point.template cast<Real>();
    const size_t used = rule_ == BatchRule::kAdam
                            ? 2
                            : (rule_ == BatchRule::kDualAveraging || momentum_ > 0 ? 1 : 0);
    for (size_t m = 0; m < used; ++m) {
      moments_[m] = from.moments[m].template cast<Real>();
      if (moments_[m].size() == 0) moments_[m].setZero(size);
    }
    const Index steps = (std::ssize(terms) + batch_ - 1) / batch_;
    threads > 1 ? RunLockFree(threads, steps, work, from.visits, terms)
                : Run(steps, from.visits, terms);

    Trail next{.point = mean_.template cast<double>()};
    Clamp(next.point);
    next.lag = x_.template cast<double>().matrix() - next.point;
    for (size_t m = 0; m < used; ++m) next.moments[m] = moments_[m].template cast<double>();
    return next;
  }

  void Run(Index steps, double visits, TermSpan terms) {
    Values gradient(x_.size());
    for (Index s = 0; s < steps; ++s) {
      CheckInterrupt();
      const auto step = Measure(0, visits, terms, s, x_, gradient);
      if (rule_ == BatchRule::kAdam) {
        rules_->Adam(step, gradient, floors_, moments_, x_);
      } else if (rule_ == BatchRule::kDualAveraging) {
        rules_->DualAverage(step, gradient, moments_, x_);
      } else if (momentum_ > 0) {
        rules_->Roll(step, gradient, moments_, x_);
      } else {
        rules_->Descend(step, gradient, x_);
      }
      Average(visits, s * batch_, std::min((s + 1) * batch_, std::ssize(terms)));
    }
  }

  // Each thread steps from a copy of the shared variables, and adds its change to them.
  void RunLockFree(int threads, Index steps, double work, double visits, TermSpan terms) {
    constexpr auto kRelaxed = std::memory_order_relaxed;
    constexpr Index kMeansInPass = 8;
    while (std::ssize(gradients_) < threads)
      gradients_.push_back(std::get<Gradient>(form().MakeGradient()));
    std::vector<std::array<Values, 3>> spaces(threads, {x_, x_, x_});
    const Index length = (steps + kMeansInPass - 1) / kMeansInPass;
    for (Index first = 0; first < steps; first += length) {
      const Index count = std::min(length, steps - first);
      LockFreePass(threads, count, work / kMeansInPass, [&](int thread, Range piece) {
        auto& [seen, moved, gradient] = spaces[thread];
        for (Index s = first + piece.begin; s < first + piece.end; ++s) {
          for (Index j = 0; j < seen.size(); ++j) seen[j] = std::atomic_ref(x_[j]).load(kRelaxed);
          rules_->Descend(Measure(thread, visits, terms, s, seen, gradient), gradient,
                          moved = seen);
          for (Index j = 0; j < seen.size(); ++j) {
            const std::atomic_ref shared(x_[j]);
            shared.store(shared.load(kRelaxed) + (moved[j] - seen[j]), kRelaxed);
          }
        }
      });
      Average(visits, first * batch_, std::min((first + count) * batch_, std::ssize(terms)));
    }
  }

  // Step s of the pass, at x.
  typename Rules::Step Measure(int thread, double visits, TermSpan terms, Index s, const Values& x,
                               Values& gradient) {
    const TermSpan batch =
        terms.subspan(s * batch_, std::min(batch_, std::ssize(terms) - s * batch_));
    gradients_[thread]->Compute(batch, shares().data(), x.data(), gradient.data(), tally());
    gradient /= static_cast<Real>(batch_);
    double share = 0;
    for (const int32_t i : batch) share += shares()[i];
    const double now = visits + static_cast<double>(s * batch_);
    return {static_cast<Real>(schedule_.At(now) * length_factor_),
            static_cast<Real>(share / schedule_.batch), now / schedule_.batch + 1,
            static_cast<Real>(momentum_)};
  }

  // Lets x stand for the iterates of the visits from `begin` to `end` of the pass.
  void Average(double visits, Index begin, Index end) {
    if (averaging() == Averaging::kNone) {
      mean_ = x_;
      return;
    }
    const double kept = TotalWeight(averaging(), visits + static_cast<double>(begin)) /
                        TotalWeight(averaging(), visits + static_cast<double>(end));
    mean_ += static_cast<Real>(1 - kept) * (x_ - mean_);
  }

  BatchRule rule_;
  double momentum_;
  Index batch_ = 1;
  std::vector<Gradient> gradients_;  // One for each thread.
  std::optional<Rules> rules_;
  Values floors_;  // Under Adam's divisors.
  // Of the present pass.
  Schedule schedule_{};
  double length_factor_ = 1;
  Values x_;
  Values mean_;
  typename Rules::Moments moments_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeBatchMethod(BatchRule rule, std::shared_ptr<const FiniteSum> form,
                                           const Start& start, Index size) {
  const auto make = [&]<class Real>(std::unique_ptr<BatchGradient<Real>> gradient) {
    return std::unique_ptr<Algorithm>(
        std::make_unique<BatchMethod<Real>>(rule, form, start, size, std::move(gradient)));
  };
  return std::visit(make, form->MakeGradient());
}

std::unique_ptr<Algorithm> MakeAdam(const Forms& forms, const Start& start) {
  if (forms.Blocks()) return MakeBlockMethod(BatchRule::kAdam, forms, start);
  return MakeBatchMethod(BatchRule::kAdam, forms.Sum(), start, forms.size());
}

std::unique_ptr<Algorithm> MakeDualAveraging(const Forms& forms, const Start& start) {
  return MakeBatchMethod(BatchRule::kDualAveraging, forms.Sum(), start, forms.size());
}

}  // namespace nadir
