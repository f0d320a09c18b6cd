// The toolbox's algorithms on an image.
#include <absl/algorithm/container.h>

#include "core/algorithms/toolbox.h"
#include "core/forms/splitting.h"
#include "core/imaging/algorithms.h"
#include "core/imaging/forms.h"
#include "core/types/catalogue.h"

namespace nadir::imaging {
namespace {

// Turns the points of the algorithm's form into estimates that can be certified.
class General final : public Algorithm, private Forms {
 public:
  General(std::string_view name, const Restoration& problem, double lambda, Start start)
      : problem_(problem), lambda_(lambda) {
    if (absl::c_linear_search(FindAlgorithm(name)->forms, Form::kProximal)) {
      view_ = MakeProximalView(problem, lambda, EstimateIn(start.point.parts));
      start.point = Point::Of(view_.start);
    }
    inner_ = MakeFromToolbox(name, *this, start);
  }

  void Begin(std::span<const Goal> goals) override { inner_->Begin(goals); }
  StepResult Step() override {
    StepResult result = inner_->Step();
    ++steps_;
    if (!view_.form || problem_.deblurs()) return result;
    // The form is the dual, and the trace is to show the problem's own objective.
    const Tensor image = estimate().image;
    result.objective = problem_.Objective(image.values, lambda_);
    return result;
  }
  Point point() const override { return Completed(problem_, lambda_, estimate(), steps_); }
  SolverState state() const override { return inner_->state(); }
  bool MayDiverge() const override { return inner_->MayDiverge(); }

 private:
  Estimate estimate() const {
    const Point point = inner_->point();
    return view_.form ? view_.to_estimate(point.Dense(size())) : EstimateIn(point.parts);
  }

  Index size() const override {
    return view_.form ? view_.start.size() : problem_.shape().samples();
  }
  std::shared_ptr<ProximalForm> Proximal() const override { return view_.form; }
  std::shared_ptr<SaddleForm> Saddle() const override { return MakeSaddleForm(problem_, lambda_); }
  std::shared_ptr<SplitForm> Split() const override { return GraphSplit(Saddle()); }

  const Restoration& problem_;
  double lambda_;
  ProximalView view_;
  std::unique_ptr<Algorithm> inner_;
  int64_t steps_ = 0;
};

}  // namespace

std::unique_ptr<Algorithm> MakeGeneral(std::string_view name, const Restoration& problem,
                                       double lambda, Start start) {
  return std::make_unique<General>(name, problem, lambda, std::move(start));
}

}  // namespace nadir::imaging
