// SGD on linear terms, on one thread or as Hogwild (Niu, Recht, Re and Wright).
//
// The mean of the iterates costs nothing for the variables that a row lacks: with W the weight of
// the iterates so far, it is x - (the sum of W times each change) / W.
#include "core/stochastic/batch_method.h"
#include "core/stochastic/block_method.h"
#include "core/stochastic/row_method.h"
#include "core/stochastic/stochastic_methods.h"
#include "core/stochastic/twins.h"

namespace nadir {
namespace {

class RowSgd final : public RowMethod {
 public:
  RowSgd(std::shared_ptr<const FiniteSum> form, const Start& start, Index size, bool is_lock_free)
      : RowMethod(std::move(form), start, Averaging::kWeighted, size),
        is_lock_free_(is_lock_free),
        batch_(start.method.batch.value_or(1)) {}

 private:
  void Prepare(const Trail& from) override {
    presence_ = PrepareRows().presence;
    Load(Absorbed(from.point + from.lag),
         TotalWeight(averaging(), from.visits) * Absorbed(from.lag));
    batch_ = std::min<Index>(batch_, weights().size());
    // By Cauchy-Schwarz, the curvature of the whole sum is at most about a row's number of entries.
    const SumScales& scales = calibration().scales;
    const double largest = scales.bend * metric().cwiseProduct(scales.squares).maxCoeff();
    joint_ = std::min(row_load(), largest * presence_.sum() + ridge() + row_load() - load());
    schedule_ = MakeSchedule(batch_, joint_ + (row_load() - joint_) / static_cast<double>(batch_));
  }

  Trail Pass(const Trail& from, TermSpan terms) override {
    const Index count = std::ssize(terms);
    const double visits = from.visits + static_cast<double>(count);
    const Index steps = (count + batch_ - 1) / batch_;
    const int threads = is_lock_free_ ? PartsFor(work() * static_cast<double>(count)) : 1;
    if (threads > 1) {
      RunLockFree(threads, steps, from.visits, terms);
    } else {
      ForEachPiece(1, steps, batch_,
                   [&](int, Range piece) { Run<OwnAccess>(from.visits, terms, piece, nullptr); });
    }
    if (sparse()) {
      const double middle = (from.visits + visits - 1) / 2;
      sparse()->ShrinkAbsent(schedule_.At(middle) * weights().sum() / schedule_.batch,
                             TotalWeight(averaging(), middle));
    }
    Vector x;
    Vector memory;
    Unload(x, memory);
    Trail next;
    const double total = TotalWeight(averaging(), visits);
    memory = x - (total > 0 ? 1 / total : 0) * memory;
    next.point = Released(std::move(memory));
    next.lag = Released(std::move(x));
    next.lag -= next.point;
    return next;
  }

  // A thread's copies may go stale for as long as the others' steps move the sum only a little.
  void RunLockFree(int threads, Index steps, double visits, TermSpan terms) {
    constexpr double kLongestInterval = 8192;
    const double interval = std::clamp(schedule_.batch / (schedule_.At(visits) * joint_ * threads),
                                       1.0, kLongestInterval);
    Indices hot;
    for (Index j = 0; j < presence_.size(); ++j) {
      if (presence_[j] * interval >= 2) hot.push_back(j);
    }
    Twins twins(*sparse(), hot, threads);
    const Index length = std::max<Index>(static_cast<Index>(interval) / batch_, 1);
    ForEachPiece(threads, steps, batch_, [&](int thread, Range piece) {
      for (Index first = piece.begin; first < piece.end; first += length) {
        Run<SharedAccess>(visits, terms, {first, std::min(first + length, piece.end)},
                          twins.Refresh(thread));
        twins.Publish(thread);
      }
    });
    twins.Merge();
  }

  // A batch takes all of its slopes before it moves.
  template <class Access>
  void Run(double visits, TermSpan terms, Range steps, Cell* twins) {
    const Loss& loss = linear().loss;
    const Index outputs = loss.outputs();
    Block slopes(outputs, batch_ + 1);
    double* scores = &slopes(0, batch_);
    // A decay's roots would be a tenth of the work, so it moves in stages of 32 visits.
    const int64_t stage_mask = schedule_.rule == StepRule::kDecay ? -32 : -1;
    int64_t last_stage = -1;
    double length = 0;
    for (Index first = steps.begin * batch_; first < steps.end * batch_; first += batch_) {
      const Index count = std::min(batch_, std::ssize(terms) - first);
      const double now = visits + static_cast<double>(first);
      if (const int64_t stage = static_cast<int64_t>(now) & stage_mask; stage != last_stage) {
        last_stage = stage;
        length = schedule_.At(static_cast<double>(stage)) / schedule_.batch;
      }
      for (Index b = 0; b < count; ++b) {
        Score<Access>(terms, first + b, twins, scores);
        const RowRecord& row = record(terms[first + b]);
        const double bend = loss.RowSlopes(row.response, scores, &slopes(0, b));
        // No step goes past the minimum of its own row.
        const double overshoot = length * row.share * row.size * bend;
        if (overshoot > 1 && IsGuarded()) slopes.col(b) /= overshoot;
        if (tally() != nullptr) Access::Add(tally()[terms[first + b]], row.share * slopes(0, b));
      }
      const double weight = TotalWeight(averaging(), now);
      for (Index b = 0; b < count; ++b) {
        const Index i = terms[first + b];
        const double step = length * record(i).share;
        for (Index k = 0; k < outputs; ++k) {
          const double slope = slopes(k, b);
          Update<Access>(i, k, twins, [=](Entry entry, double& x, double& memory, auto prox) {
            const double own = step * entry.metric;
            const double next = prox(x - own * slope * entry.value, own * entry.spread);
            memory += weight * (next - x);
            x = next;
          });
        }
      }
    }
  }

  bool is_lock_free_;
  Index batch_;  // Above 1 only on sparse rows.
  Vector presence_;
  double joint_ = 0;
  Schedule schedule_{};
};

}  // namespace

std::unique_ptr<Algorithm> MakeSgd(const Forms& forms, const Start& start) {
  if (forms.Blocks()) return MakeBlockMethod(BatchRule::kMomentum, forms, start);
  std::shared_ptr<const FiniteSum> form = forms.Sum();
  const LinearTerms* linear = form->Linear();
  if (linear != nullptr && start.method.momentum.value_or(0) == 0 &&
      (linear->rows.IsSparse() || start.method.batch.value_or(1) == 1)) {
    return std::make_unique<RowSgd>(std::move(form), start, forms.size(), /*is_lock_free=*/false);
  }
  return MakeBatchMethod(BatchRule::kMomentum, std::move(form), start, forms.size());
}

std::unique_ptr<Algorithm> MakeHogwild(const Forms& forms, const Start& start) {
  if (forms.Blocks()) return MakeBlockMethod(BatchRule::kLockFree, forms, start);
  std::shared_ptr<const FiniteSum> form = forms.Sum();
  if (form->Linear() != nullptr && form->Linear()->rows.IsSparse())
    return std::make_unique<RowSgd>(std::move(form), start, forms.size(), /*is_lock_free=*/true);
  return MakeBatchMethod(BatchRule::kLockFree, std::move(form), start, forms.size());
}

}  // namespace nadir
