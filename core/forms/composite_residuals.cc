// A Composite with a squared loss and an L2 penalty as |r(x)|^2 / 2, where r stacks
// sqrt(w) (Z x - y) and sqrt(l2) x.
#include "core/forms/composite_forms.h"
#include "core/forms/smooth.h"

namespace nadir {
namespace {

class CompositeResiduals final : public ResidualForm {
 public:
  explicit CompositeResiduals(const Composite& form)
      : form_(form), all_(Consecutive(form.size())), row_roots_(form.loss.weights().sqrt()) {}

  Vector Residuals(const Vector& x, double lambda) const override {
    Vector residuals = Times(x, PenaltyRoots(lambda));
    residuals.head(row_roots_.size()).array() -= row_roots_ * form_.loss.response();
    return residuals;
  }

  Jacobian JacobianAt(const Vector& /*x*/, double lambda) const override {
    const Array roots = PenaltyRoots(lambda);
    return {[this, roots](const Vector& d) { return Times(d, roots); },
            [this, roots](const Vector& r) { return TransposeTimes(r, roots); }};
  }

 private:
  Array PenaltyRoots(double lambda) const {
    Array roots(form_.size());
    for (const Index j : all_) roots[j] = std::sqrt(form_.penalty.At(j, lambda).l2);
    return roots;
  }

  Vector Times(const Vector& d, const Array& penalty_roots) const {
    Vector product(row_roots_.size() + d.size());
    product.head(row_roots_.size()) = row_roots_ * form_.Scores(all_, d).col(0).array();
    product.tail(d.size()) = penalty_roots * d.array();
    return product;
  }

  // A pinned variable's entry is 0, so that it stays where it is.
  Vector TransposeTimes(const Vector& r, const Array& penalty_roots) const {
    const Vector weighted = row_roots_ * r.head(row_roots_.size()).array();
    Vector product = form_.design.Correlate(weighted);
    product.array() += penalty_roots * r.tail(product.size()).array();
    for (const Index j : all_) {
      if (form_.penalty.IsPinned(j)) product[j] = 0;
    }
    return product;
  }

  Composite form_;
  Indices all_;
  Array row_roots_;
};

}  // namespace

std::shared_ptr<ResidualForm> CompositeForms::Residuals() const {
  return std::make_shared<CompositeResiduals>(form_);
}

}  // namespace nadir
