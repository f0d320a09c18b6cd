// The quadratic model as an explicit matrix, which follows the variables as they come and go.
#include "core/quadratic/active_set.h"

namespace nadir {
namespace {

class GramModel final : public QuadraticModel {
 public:
  GramModel(const Composite& form, std::shared_ptr<const Curvature> curvature, Precision precision)
      : form_(form),
        curvature_(std::move(curvature)),
        precision_(precision),
        solver_(hessian_, Composite::Damping(precision)) {}

  Vector Minimize(const Subproblem& problem) override {
    Shrink(problem.variables);
    Grow(problem.variables);
    return solver_.Minimize(problem);
  }

 private:
  void Shrink(IndexSpan variables) {
    Indices kept;
    for (Index s = 0; s < hessian_.size() && kept.size() < variables.size(); ++s) {
      if (variables_[s] == variables[kept.size()]) kept.push_back(s);
    }
    const Index size = std::ssize(kept);
    if (size == hessian_.size()) return;
    for (Index c = 0; c < size; ++c) {
      for (Index r = 0; r < size; ++r) hessian_.column(c)[r] = hessian_.column(kept[c])[kept[r]];
    }
    hessian_.Resize(size);
    solver_.Keep(kept);
  }

  void Grow(IndexSpan variables) {
    const Index old_size = hessian_.size();
    const Index added = std::ssize(variables) - old_size;
    variables_.assign(variables.begin(), variables.end());
    if (added == 0) return;
    hessian_.Resize(old_size + added);
    // The whole matrix is computed at a higher rate, and only one triangle of it.
    if (added > old_size / 2) {
      return form_.Hessian(*curvature_, variables, precision_, hessian_.view());
    }
    hessian_.view().rightCols(added) =
        form_.HessianColumns(*curvature_, variables, variables.last(added));
    MirrorUpperTriangle(hessian_.view(), old_size);
  }

  Composite form_;
  std::shared_ptr<const Curvature> curvature_;
  Precision precision_;
  Indices variables_;
  GrowingSquare hessian_;
  ActiveSet solver_;
};

}  // namespace

std::unique_ptr<QuadraticModel> MakeGramModel(const Composite& form,
                                              std::shared_ptr<const Curvature> curvature,
                                              Precision precision) {
  return std::make_unique<GramModel>(form, std::move(curvature), precision);
}

}  // namespace nadir
