// The quadratic model by coordinate descent, one output after another.
#include "core/quadratic/sweeper.h"

namespace nadir {
namespace {

class SweepModel final : public QuadraticModel {
 public:
  SweepModel(const Composite& form, std::shared_ptr<const Curvature> curvature,
             std::span<Indices> stiff)
      : form_(form), curvature_(std::move(curvature)), outputs_(form.outputs()) {
    for (size_t k = 0; k < outputs_.size(); ++k) {
      outputs_[k].block = {&stiff[k], MakeGramModel(form, curvature_, Precision::kDouble)};
    }
  }

  Vector Minimize(const Subproblem& problem) override {
    const bool is_coupled = form_.outputs() > 1;
    Vector solution = problem.start;
    // sum_k coupling_k .* (Z d_k), over the outputs that have taken their step d_k.
    Vector coupled = Vector::Zero(is_coupled ? form_.design.rows() : 0);
    work_ = 0;
    Index k = 0;
    for (const OutputPart& part : form_.ByOutput(problem.variables)) {
      Output& output = outputs_[k];
      if (!output.sweeper || output.columns != part.columns) {
        output.columns = part.columns;
        output.sweeper.emplace(form_.design, curvature_->diagonal.col(k), part.columns);
      }
      const Vector start = Gather(problem.start, part.positions);
      Vector gradient = Gather(problem.gradient, part.positions);
      if (k > 0) {
        gradient -= form_.design.Correlate(
            part.columns, Vector(curvature_->coupling.col(k).cwiseProduct(coupled)));
      }
      std::vector<Term> terms;
      for (const Index s : part.positions) terms.push_back(problem.terms[s]);
      const Vector guess =
          problem.guess.size() > 0 ? Gather(problem.guess, part.positions) : Vector();
      Indices variables = part.columns;
      for (Index& variable : variables) variable += k * form_.design.columns();
      const Vector found = output.sweeper->Minimize(
          {variables, start, gradient, terms, problem.needed, problem.useful, guess}, output.block);
      for (Index s = 0; s < found.size(); ++s) solution[part.positions[s]] = found[s];
      work_ += output.sweeper->work();
      if (k + 1 < form_.outputs()) {
        coupled += curvature_->coupling.col(k).cwiseProduct(
            form_.design.Multiply(part.columns, Vector(found - start)));
      }
      ++k;
    }
    return solution;
  }

  double LastWork() const override { return work_; }

 private:
  struct Output {
    Indices columns;
    std::optional<Sweeper> sweeper;
    StiffBlock block;
  };

  Composite form_;
  std::shared_ptr<const Curvature> curvature_;
  std::vector<Output> outputs_;
  double work_ = 0;
};

}  // namespace

std::unique_ptr<QuadraticModel> MakeSweepModel(const Composite& form,
                                               std::shared_ptr<const Curvature> curvature,
                                               std::span<Indices> stiff) {
  return std::make_unique<SweepModel>(form, std::move(curvature), stiff);
}

}  // namespace nadir
