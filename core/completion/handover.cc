#include "core/completion/handover.h"

#include "core/nuclear/formulations.h"

namespace nadir {
namespace {

class Handover : public Algorithm {
 public:
  // Unless `entries` is null, ADMM works on their whole matrix.
  Handover(std::unique_ptr<Algorithm> first, Index steps, const KnownEntries* entries,
           const Formulation& problem, std::function<void()> on_handover)
      : entries_(entries),
        problem_(problem),
        on_handover_(std::move(on_handover)),
        steps_left_(steps),
        first_(std::move(first)) {}

  void Begin(std::span<const Goal> goals) override {
    goal_ = goals.front();
    first_->Begin(goals);
  }

  StepResult Step() override {
    if (steps_left_-- > 0) return first_->Step();
    if (admm_ == nullptr) {
      if (entries_ != nullptr) dense_ = DenseCompletion(*entries_, problem_, goal_.tolerance);
      const LowRankSolution start = problem_.SolutionOf(first_->point(), goal_.lambda);
      admm_ = Dense().MakeAlgorithm("admm", goal_.lambda, {.point = Dense().PointOf(start)});
      admm_->Begin({&goal_, 1});
      on_handover_();
    }
    return admm_->Step();
  }

  Point point() const override {
    if (admm_ == nullptr) return first_->point();
    return problem_.PointOf(Dense().SolutionOf(admm_->point(), goal_.lambda));
  }

 private:
  const Formulation& Dense() const { return dense_ ? *dense_ : problem_; }

  const KnownEntries* entries_;
  const Formulation& problem_;
  std::function<void()> on_handover_;
  Goal goal_;
  Index steps_left_;
  std::unique_ptr<Algorithm> first_;
  std::unique_ptr<Formulation> dense_;
  std::unique_ptr<Algorithm> admm_;
};

}  // namespace

std::unique_ptr<Algorithm> WithHandover(std::unique_ptr<Algorithm> factored,
                                        const KnownEntries& entries, const Formulation& problem,
                                        std::function<void()> on_handover) {
  const Index dense_work = entries.rows * entries.columns * std::min(entries.rows, entries.columns);
  const Index steps = std::max<Index>(60, dense_work / (8 * entries.size()));
  return std::make_unique<Handover>(std::move(factored), steps, &entries, problem,
                                    std::move(on_handover));
}

std::unique_ptr<Algorithm> WithHandover(std::unique_ptr<Algorithm> first, Index steps,
                                        const Formulation& problem,
                                        std::function<void()> on_handover) {
  return std::make_unique<Handover>(std::move(first), steps, nullptr, problem,
                                    std::move(on_handover));
}

}  // namespace nadir
