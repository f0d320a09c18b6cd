// A Composite as a function of one dense vector.
#include "core/forms/composite_forms.h"
#include "core/forms/smooth.h"

namespace nadir {
namespace {

class DenseComposite final : public SmoothForm, public ProximalForm {
 public:
  explicit DenseComposite(const Composite& form) : form_(form), all_(Consecutive(form.size())) {}

  Site SiteOf(Vector x) const override {
    Vector scores = Flat(form_.Scores(all_, x));
    return {std::move(x), std::move(scores)};
  }

  double SmoothValue(const Vector& x, Vector* gradient) const override {
    return SmoothValueAt(SiteOf(x), gradient);
  }

  double SmoothValueAt(const Site& site, Vector* gradient) const override {
    const Block scores =
        Eigen::Map<const Block>(site.image.data(), form_.design.rows(), form_.outputs());
    Block slopes;
    const double value = form_.loss.Value(scores, gradient ? &slopes : nullptr);
    if (gradient != nullptr) *gradient = Flat(form_.design.Correlate(slopes));
    return value;
  }

  double PenaltyValue(const Vector& x, double lambda) const override {
    return form_.penalty.Value(all_, x, lambda);
  }

  Vector Prox(const Vector& v, double step, double lambda, const Vector& anchor) const override {
    Vector x(v.size());
    for (const Index j : all_)
      x[j] = form_.penalty.At(j, lambda, anchor[j]).Minimizer(1 / step, v[j] / step);
    return x;
  }

  double Value(const Vector& x, double lambda, Vector* gradient) const override {
    return ValueAt(SiteOf(x), lambda, gradient);
  }

  double ValueAt(const Site& site, double lambda, Vector* gradient) const override {
    const double value = SmoothValueAt(site, gradient) + PenaltyValue(site.x, lambda);
    if (gradient != nullptr) AddPenalty(site.x, lambda, *gradient);
    return value;
  }

  LinearMap HessianAt(const Vector& x, double lambda) const override {
    return [this, lambda,
            curvature = form_.loss.CurvatureAt(form_.Scores(all_, x), 1e-3)](const Vector& d) {
      Vector product = Flat(form_.design.Correlate(curvature.Times(form_.Scores(all_, d))));
      AddPenalty(d, lambda, product);
      return product;
    };
  }

  bool IsQuadratic() const override { return form_.loss.IsQuadratic(); }

 private:
  // Adds the L2 term's gradient at x, and clears the entries of pinned variables.
  void AddPenalty(const Vector& x, double lambda, Vector& gradient) const {
    for (const Index j : all_) {
      const Term term = form_.penalty.At(j, lambda);
      gradient[j] = term.lower < term.upper ? gradient[j] + term.l2 * x[j] : 0;
    }
  }

  Composite form_;
  Indices all_;
};

}  // namespace

std::shared_ptr<SmoothForm> CompositeForms::Smooth() const {
  return std::make_shared<DenseComposite>(form_);
}

std::shared_ptr<ProximalForm> CompositeForms::Proximal() const {
  return std::make_shared<DenseComposite>(form_);
}

}  // namespace nadir
