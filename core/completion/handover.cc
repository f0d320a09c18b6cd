#include "core/completion/handover.h"

#include "core/nuclear/formulations.h"

namespace nadir {
namespace {

class Handover : public Algorithm {
 public:
  Handover(std::unique_ptr<Algorithm> factored, const KnownEntries& entries,
           const Formulation& problem, std::function<void()> on_handover)
      : entries_(entries),
        problem_(problem),
        on_handover_(std::move(on_handover)),
        factored_(std::move(factored)) {
    const Index dense_work =
        entries.rows * entries.columns * std::min(entries.rows, entries.columns);
    steps_left_ = std::max<Index>(60, dense_work / (8 * entries.size()));
  }

  void Begin(std::span<const Goal> goals) override {
    goal_ = goals.front();
    factored_->Begin(goals);
  }

  StepResult Step() override {
    if (steps_left_-- > 0) return factored_->Step();
    if (admm_ == nullptr) {
      dense_ = DenseCompletion(entries_, problem_, goal_.tolerance);
      const LowRankSolution start = problem_.SolutionOf(factored_->point(), goal_.lambda);
      admm_ = dense_->MakeAlgorithm("admm", goal_.lambda, {.point = dense_->PointOf(start)});
      admm_->Begin({&goal_, 1});
      on_handover_();
    }
    return admm_->Step();
  }

  Point point() const override {
    if (admm_ == nullptr) return factored_->point();
    return problem_.PointOf(dense_->SolutionOf(admm_->point(), goal_.lambda));
  }

 private:
  const KnownEntries& entries_;
  const Formulation& problem_;
  std::function<void()> on_handover_;
  Goal goal_;
  Index steps_left_;
  std::unique_ptr<Algorithm> factored_;
  std::unique_ptr<Formulation> dense_;
  std::unique_ptr<Algorithm> admm_;
};

}  // namespace

std::unique_ptr<Algorithm> WithHandover(std::unique_ptr<Algorithm> factored,
                                        const KnownEntries& entries, const Formulation& problem,
                                        std::function<void()> on_handover) {
  return std::make_unique<Handover>(std::move(factored), entries, problem, std::move(on_handover));
}

}  // namespace nadir
