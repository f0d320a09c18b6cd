#include "core/stochastic/block_method.h"

#include "core/forms/block_sum.h"
#include "core/linalg/buffer.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/lane_math.h"
#include "core/linalg/lock_free.h"
#include "core/stochastic/visits.h"
#include "core/types/online_state.h"

namespace nadir {
namespace {

using Lanes = simd::Pack<float>;

constexpr const char* kPasses = "passes";
constexpr const char* kMoments = "moments";

// A register of variables that share their penalty.
struct AlikeVariables {
  float l1;
  float l2;

  static Lanes Unit() { return Lanes{} + 1; }
  static Lanes OverRoot(Lanes square) { return simd::InverseRoot<float, true>(square, 1e-18F); }
  Lanes Prox(Lanes v, Lanes length) const {
    if (l1 > 0) v = Shrunk(v, length * l1);
    return l2 > 0 ? v / (1 + length * l2) : v;
  }
};

// One step. The variables are followed by `moments` arrays of their size.
class StepOnBlocks final : public BlockUpdate {
 public:
  StepOnBlocks(const BatchStep<float>& step, const Term& penalty, float* x, Index size, int moments)
      : step_(step), adam_(step), penalty_(penalty), x_(x), size_(size), moments_(moments) {}

  void Apply(Index first, Index count, const float* gradient, float penalty) const override {
    const AlikeVariables own{static_cast<float>(penalty * penalty_.l1),
                             static_cast<float>(penalty * penalty_.l2)};
    if (moments_ == 2) return Sweep<2>(own, x_ + first, count, gradient);
    moments_ == 1 ? Sweep<1>(own, x_ + first, count, gradient)
                  : Sweep<0>(own, x_ + first, count, gradient);
  }

  Footprint footprint() const override { return {x_, 1 + moments_, size_}; }

 private:
  // It works from copies, which the stores cannot touch.
  template <int Moments>
  void Sweep(const AlikeVariables own, float* x, Index count, const float* gradient) const {
    const BatchStep<float> step = step_;
    const AdamStep<float> adam = adam_;
    const Index size = size_;
    for (Index j = 0; j < count; j += simd::kLanes<float>) {
      const Lanes slope = simd::Load<float>(gradient + j);
      Lanes held[1 + Moments];
      for (int a = 0; a <= Moments; ++a) held[a] = simd::Load<float>(x + a * size + j);
      if constexpr (Moments == 2) adam.Move(own, slope, held[1], held[2], held[0]);
      if constexpr (Moments == 1) step.Roll(own, slope, held[1], held[0]);
      if constexpr (Moments == 0) step.Descend(own, slope, held[0]);
      for (int a = 0; a <= Moments; ++a) simd::Store(held[a], x + a * size + j);
    }
  }

  BatchStep<float> step_;
  AdamStep<float> adam_;
  Term penalty_;
  float* x_;
  Index size_;
  int moments_;
};

// No visit carries more than an eighth of a batch's weight, or 4 typical terms' if that is more.
Visits VisitsOf(const Array& weights, const Start& start) {
  const auto used = static_cast<double>((weights > 0).count());
  const double capacity = std::max(4.0, static_cast<double>(*start.method.batch) / 8);
  return {weights * used, Array::Ones(weights.size()), capacity,
          OrderNamed(start.method.order, Order::kShuffled), start.seed};
}

class BlockMethod final : public Algorithm {
 public:
  BlockMethod(BatchRule rule, const Forms& forms, const Start& start)
      : form_(forms.Blocks()),
        options_(start.method),
        is_lock_free_(rule == BatchRule::kLockFree),
        momentum_(options_.momentum.value_or(rule == BatchRule::kAdam ? 0.9 : 0)),
        moments_(rule == BatchRule::kAdam ? 2 : (momentum_ > 0 ? 1 : 0)),
        size_(forms.size()),
        x_((1 + moments_) * size_),
        visits_(VisitsOf(form_->weights(), start)),
        batch_(std::min<Index>(*options_.batch, (form_->weights() > 0).count())),
        shares_(visits_.shares() / static_cast<double>(batch_)) {
    std::ranges::copy(start.point.parts.Find(kVariablesPart)->As<float>(), x_.data());
    const std::span<const double> passes = StoredArray(start.state, kPasses, 1);
    if (!passes.empty()) passes_ = std::clamp(passes[0], 0.0, 0x1p53);
    std::fill_n(x_.data() + size_, moments_ * size_, 0);
    std::ranges::copy(StoredArray(start.state, kMoments, moments_ * size_), x_.data() + size_);
  }

  void Begin(std::span<const Goal> goals) override { lambda_ = goals[0].lambda; }

  StepResult Step() override {
    const TermSpan terms = visits_.OfPass(passes_);
    const Index steps = (std::ssize(terms) + batch_ - 1) / batch_;
    const double work = form_->Work() * static_cast<double>(batch_);
    const int threads = is_lock_free_ ? PartsFor(work * static_cast<double>(steps) / 100) : 1;
    while (std::ssize(gradients_) < threads) gradients_.push_back(form_->MakeGradient(batch_));
    std::vector<double> losses(threads);
    const auto run = [&](int thread, Range some) {
      Team::Gather(threads > 1 ? 1 : Team::SizeFor(work), [&](Team& team) {
        losses[thread] += Run(terms, some, steps, *gradients_[thread], team);
      });
    };
    // Hogwild's threads read and write the variables as plain floats. One may see a mixture of
    // older and newer ones, or lose a change.
    threads > 1 ? LockFreePass(threads, steps, static_cast<double>(steps) * work / 100, run)
                : run(0, {0, steps});
    ++passes_;
    return {.objective =
                AsVector(losses).sum() / WeightOf(terms) + form_->PenaltyValue(x_.data(), lambda_)};
  }

  Point point() const override {
    return PointOfFloats(Tensor::Of(std::vector(x_.data(), x_.data() + size_)));
  }

  SolverState state() const override {
    SolverState state = {{kPasses, {passes_}}};
    state[kMoments].assign(x_.data() + size_, x_.data() + (1 + moments_) * size_);
    return state;
  }

 private:
  // Returns the sum of the losses.
  double Run(TermSpan terms, Range some, Index steps, BlockGradient& gradient, Team& team) const {
    const Term penalty = form_->Penalty(lambda_);
    double loss = 0;
    for (Index s = some.begin; s < some.end; ++s) {
      CheckInterrupt();
      const TermSpan batch =
          terms.subspan(s * batch_, std::min(batch_, std::ssize(terms) - s * batch_));
      const double count = passes_ * static_cast<double>(steps) + static_cast<double>(s + 1);
      const BatchStep<float> step{static_cast<float>(Length(count, steps)),
                                  static_cast<float>(WeightOf(batch)), count,
                                  static_cast<float>(momentum_)};
      loss += gradient.Compute(batch, shares_.data(), x_.data(), team,
                               StepOnBlocks(step, penalty, x_.data(), size_, moments_));
    }
    return loss;
  }

  double Length(double count, Index steps_in_pass) const {
    if (options_.step_rule == "constant") return *options_.step;
    const double total = static_cast<double>(*options_.epochs) * static_cast<double>(steps_in_pass);
    const double rise = std::clamp(total / 10, 1.0, 1000.0);
    return *options_.step *
           std::max(0.0, std::min(count / rise, (total + 1 - count) / (total + 1 - rise)));
  }

  double WeightOf(TermSpan terms) const {
    double weight = 0;
    for (const int32_t i : terms) weight += shares_[i];
    return weight;
  }

  std::shared_ptr<const BlockSum> form_;
  MethodOptions options_;
  bool is_lock_free_;
  double momentum_;
  int moments_;
  Index size_;
  Buffer<float> x_;  // The variables, and then the moments.
  Visits visits_;
  Index batch_;
  Array shares_;  // Those of a full batch add up to about 1.
  std::vector<std::unique_ptr<BlockGradient>> gradients_;  // One for each of Hogwild's threads.
  double lambda_ = 0;
  double passes_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeBlockMethod(BatchRule rule, const Forms& forms, const Start& start) {
  return std::make_unique<BlockMethod>(rule, forms, start);
}

}  // namespace nadir
