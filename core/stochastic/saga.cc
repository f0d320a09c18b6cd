// SAGA (Defazio, Bach and Lacoste-Julien). On sparse rows it is the variant of Pedregosa, Leblond
// and Lacoste-Julien, whose steps touch only a row's own variables.
//
// A variable's memory is its entry in the mean of the remembered gradients.
#include "core/algorithms/headway.h"
#include "core/stochastic/row_method.h"
#include "core/stochastic/stochastic_methods.h"

namespace nadir {
namespace {

class Saga final : public RowMethod {
 public:
  Saga(std::shared_ptr<const FiniteSum> form, const Start& start, Index size)
      : RowMethod(std::move(form), start, Averaging::kNone, size) {}

  // Steps that are a little too long keep the objective from falling, without blowing it up.
  StepResult Step() override {
    constexpr int kPatience = 4;
    StepResult result = RowMethod::Step();
    setbacks_ = result.objective > lowest_ + Noise(lowest_) ? setbacks_ + 1 : 0;
    lowest_ = std::min(lowest_, result.objective);
    if (setbacks_ == kPatience) {
      calibration().caution *= 1.5;
      lowest_ = kInfinity;
    }
    return result;
  }

  // The remembered gradients belong to these rows, and one pass restores them.
  SolverState state() const override { return {}; }

 private:
  void Prepare(const Trail& from) override {
    PrepareRows();
    lowest_ = kInfinity;
    curvature_ = row_load();
    remembered_.setZero(linear().loss.outputs(), weights().size());
    Load(Absorbed(from.point), Vector::Zero(from.point.size()));
    // Near the optimum, a pass that remembers nothing would throw the point far away.
    is_primed_ = (from.point.array() != 0).count() <= remembered_.rows();
  }

  Trail Pass(const Trail& from, TermSpan terms) override {
    constexpr double kLength = 0.35;
    if (!std::exchange(is_primed_, true)) Run(terms, 0);
    Run(terms, options().step.value_or(kLength / (curvature_ * calibration().caution)));
    Vector x;
    Vector mean;
    Unload(x, mean);
    return {.point = Released(std::move(x)), .lag = from.lag};
  }

  // Also measures the curvature that bounds a stable step: the mean square of the visits' loads
  // over their mean. Near the optimum it is often far below its worst case.
  void Run(TermSpan terms, double length) {
    const Loss& loss = linear().loss;
    const Index outputs = loss.outputs();
    Vector scores(outputs);
    Vector slopes(outputs);
    double sum = 0;
    double squares = 0;
    ForEachPiece(1, std::ssize(terms), 1, [&](int, Range piece) {
      for (Index t = piece.begin; t < piece.end; ++t) {
        const Index later = terms[std::min(t + 8, piece.end - 1)];
        __builtin_prefetch(&remembered_(0, later));
        __builtin_prefetch(&loss.weights()[later]);
        const Index i = terms[t];
        const RowRecord& row = record(i);
        Score<OwnAccess>(terms, t, nullptr, scores.data());
        const double bend = loss.RowSlopes(row.response, scores.data(), slopes.data());
        const double own_load = row.share * (bend * row.size + ridge());
        sum += own_load;
        squares += own_load * own_load;
        const double step = length * row.share;
        const double weight = loss.weights()[i];
        for (Index k = 0; k < outputs; ++k) {
          const double change = slopes[k] - std::exchange(remembered_(k, i), slopes[k]);
          Update<OwnAccess>(i, k, nullptr, [=](Entry entry, double& x, double& mean, auto prox) {
            const double own = step * entry.metric;
            const double news = change * entry.value;
            x = prox(x - own * (news + entry.spread * mean), own * entry.spread);
            mean += weight * news;
          });
        }
      }
    });
    if (std::isnormal(squares / sum)) curvature_ = std::max(squares / sum, curvature_ / 2);
  }

  Block remembered_;  // Each row's slopes at its last visit.
  bool is_primed_ = false;
  double curvature_ = 0;
  double lowest_ = kInfinity;
  int setbacks_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeSaga(const Forms& forms, const Start& start) {
  return std::make_unique<Saga>(forms.Sum(), start, forms.size());
}

}  // namespace nadir
