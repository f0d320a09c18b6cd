#include "core/forms/smooth.h"
#include "core/imaging/forms.h"
#include "core/imaging/gradient.h"

namespace nadir::imaging {
namespace {

// |f - G'x|^2 / 2 over the x = lambda p with p in the unit ball. The image is f - G'x.
class DenoisingDual final : public ProximalForm {
 public:
  DenoisingDual(const Restoration& problem, double lambda)
      : shape_(problem.shape()),
        lambda_(lambda),
        observed_(AsDoubles(problem.observed().values, shape_.samples())) {}

  // Less |f|^2 / 2, which would only add rounding.
  double SmoothValue(const Vector& x, Vector* gradient) const override {
    const Vector image = ImageAt(x);
    if (gradient != nullptr) {
      gradient->setZero(x.size());
      AddGradient(shape_, image.data(), -1, gradient->data());
    }
    return (image - observed_).dot(image + observed_) / 2;
  }
  double PenaltyValue(const Vector& /*x*/, double /*lambda*/) const override { return 0; }
  Vector Prox(const Vector& v, double /*step*/, double /*lambda*/,
              const Vector& /*anchor*/) const override {
    Vector field = v / lambda_;
    Project(shape_, field.data());
    return lambda_ * field;
  }

  Estimate EstimateAt(const Vector& x) const {
    return {Planes<double>::CopyOf(SpanOf(ImageAt(x))).AsImage(shape_),
            Planes<double>::CopyOf(SpanOf(x / lambda_)).AsField(shape_)};
  }

 private:
  Vector ImageAt(const Vector& x) const {
    Vector image(observed_.size());
    AddAdjoint(shape_, observed_.data(), x.data(), -1, image.data());
    return image;
  }

  ImageShape shape_;
  double lambda_;
  Vector observed_;
};

// |H x - f|^2 / 2, and the total variation.
class DeblurringPrimal final : public ProximalForm {
 public:
  DeblurringPrimal(const Restoration& problem, Tensor field)
      : problem_(problem),
        shape_(problem.shape()),
        observed_(AsDoubles(problem.observed().values, shape_.samples())),
        field_(std::move(field)) {}

  Site SiteOf(Vector x) const override {
    Vector blurred(x.size());
    problem_.blur<double>().Apply(x.data(), blurred.data());
    return {std::move(x), std::move(blurred)};
  }
  double SmoothValueAt(const Site& site, Vector* gradient) const override {
    const Vector residual = site.image - observed_;
    if (gradient != nullptr) {
      gradient->resize(residual.size());
      problem_.blur<double>().ApplyAdjoint(residual.data(), gradient->data());
    }
    return residual.squaredNorm() / 2;
  }
  double SmoothValue(const Vector& x, Vector* gradient) const override {
    return SmoothValueAt(SiteOf(x), gradient);
  }
  double PenaltyValue(const Vector& x, double lambda) const override {
    return lambda * Variation(shape_, SpanOf(x));
  }

  // Denoises from the last prox's field, until the error is small beside the outer step.
  Vector Prox(const Vector& v, double step, double lambda, const Vector& anchor) const override {
    constexpr int64_t kMostUpdates = 600;
    const Tensor image{{}, SpanOf(anchor)};
    const auto engine =
        MakeSweep(shape_, SpanOf(v), step * lambda, {{image, field_}}, Precision::kDouble);
    for (;;) {
      const Reading reading = engine->Run(Engine::kMostUpdates);
      const Estimate found = engine->estimate();
      const double moved = SquaredDistance(found.image.values, image.values);
      if (reading.gap * reading.objective > 0.05 * moved && engine->age() < kMostUpdates) continue;
      field_ = found.field;
      return AsDoubles(found.image.values, v.size());
    }
  }

  Estimate EstimateAt(const Vector& x) const {
    return {Planes<double>::CopyOf(SpanOf(x)).AsImage(shape_), field_};
  }

 private:
  const Restoration& problem_;
  ImageShape shape_;
  Vector observed_;
  mutable Tensor field_;  // Of the last prox.
};

template <class Kind>
ProximalView ViewOf(std::shared_ptr<Kind> form, Vector start) {
  return {form, std::move(start), [form](const Vector& x) { return form->EstimateAt(x); }};
}

}  // namespace

ProximalView MakeProximalView(const Restoration& problem, double lambda, const Estimate& start) {
  const Index count = problem.shape().samples();
  if (problem.deblurs()) {
    return ViewOf(std::make_shared<DeblurringPrimal>(problem, start.field),
                  AsDoubles(start.image.values, count));
  }
  return ViewOf(std::make_shared<DenoisingDual>(problem, lambda),
                lambda * AsDoubles(start.field.values, 2 * count));
}

}  // namespace nadir::imaging
