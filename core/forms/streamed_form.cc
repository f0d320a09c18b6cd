#include "core/forms/streamed_form.h"

namespace nadir {

static_assert(RangedLoss::kSlice % RowPass::kTallest == 0);

StreamedForm::StreamedForm(const Composite& form)
    : form_(form),
      loss_(dynamic_cast<const RangedLoss&>(form.loss)),
      pass_(form.design.IsSparse() ? MakeSparseRowPass(form.design)
                                   : MakeDenseRowPass(form.design, form.loss.weights())) {
  for (Index j = 0; j < form.design.columns(); ++j) {
    if (form.penalty.IsPinned(j)) pinned_.push_back(j);
    if (!form.penalty.IsPenalized(j)) unpenalized_.push_back(j);
  }
}

double StreamedForm::Evaluate(const Vector& x, double lambda, Vector* gradient,
                              Block* scores) const {
  const Index width = form_.design.columns();
  if (scores != nullptr) scores->resize(form_.design.rows(), form_.outputs());
  const auto evaluate = [&](Index first, const Block& own, Block& slopes) {
    if (scores != nullptr) scores->middleRows(first, own.rows()) = own;
    const Array values = loss_.RowValuesFrom(first, own, &slopes);
    return (loss_.weights().segment(first, own.rows()) * values).sum();
  };
  Vector found(x.size());
  const double loss = pass_->Run(Eigen::Map<const Block>(x.data(), width, form_.outputs()),
                                 evaluate, Eigen::Map<Block>(found.data(), width, form_.outputs()));
  const double penalty = AddPenalty(x, lambda, found);
  if (gradient != nullptr) *gradient = std::move(found);
  return loss + penalty;
}

double StreamedForm::AddPenalty(const Vector& x, double lambda, Vector& gradient) const {
  const double l2 = form_.penalty.shape().L2(lambda);
  const Index width = form_.design.columns();
  double squares = 0;
  for (Index first = 0; first < x.size(); first += width) {
    Vector penalized = x.segment(first, width);
    for (const Index j : unpenalized_) penalized[j] = 0;
    squares += penalized.squaredNorm();
    gradient.segment(first, width) += l2 * penalized;
    for (const Index j : pinned_) gradient[first + j] = 0;
  }
  return l2 * squares / 2;
}

LinearMap StreamedForm::HessianAt(const Vector& x, double lambda) const {
  return [this, lambda,
          curvature = loss_.CurvatureAt(form_.Scores(Point::Of(x)), 0)](const Vector& direction) {
    Vector product =
        Flat(form_.design.Correlate(curvature.Times(form_.Scores(Point::Of(direction)))));
    AddPenalty(direction, lambda, product);
    return product;
  };
}

}  // namespace nadir
