#include "core/nuclear/dense_forms.h"

#include "core/algorithms/toolbox.h"
#include "core/forms/smooth.h"
#include "core/forms/splitting.h"
#include "core/nuclear/subspace_admm.h"
#include "core/spectral/subspace.h"

namespace nadir {
namespace {

class NuclearForm final : public SplitForm, public ProximalForm {
 public:
  NuclearForm(std::shared_ptr<DataTerm> term, double tolerance)
      : term_(std::move(term)), accuracy_(std::min(tolerance / 100, 1e-8)) {}

  Index size() const { return term_->rows() * term_->columns(); }

  PrimalDual Enter(const Point& point) override {
    PrimalDual pair{point.Dense(size()), point.dual};
    if (term_->IsSmooth()) {
      term_->Value(pair.primal, &pair.dual);
      pair.dual = -pair.dual;
    } else if (pair.dual.size() != size()) {
      pair.dual.setZero(size());
    }
    return pair;
  }
  // The subgradient of the norm is not quite one of f, so the dual point is from f's next prox.
  Point ToPoint(const PrimalDual& pair) const override {
    Point point = Point::Of(pair.primal);
    if (term_->IsSmooth()) return point;
    const Vector from = pair.primal - pair.dual / last_rho_;
    point.dual = last_rho_ * (term_->Prox(from, last_rho_) - from);
    return point;
  }
  double NaturalRho() const override { return term_->NaturalRho(); }
  Indices Blocks() const override { return {size()}; }
  bool IsFirstSmooth() const override { return term_->IsSmooth(); }

  Vector FirstProx(const Vector& v, const Array& rho) override {
    last_rho_ = rho[0];
    return term_->Prox(v, rho[0]);
  }
  double FirstValue(const Vector& y, Vector* gradient) override { return SmoothValue(y, gradient); }
  double SmoothValue(const Vector& x, Vector* gradient) const override {
    return term_->Value(x, gradient);
  }

  Vector SecondProx(const Vector& v, const Array& rho, double lambda) const override {
    return Prox(v, 1 / rho[0], lambda, v);
  }
  Vector Prox(const Vector& v, double step, double lambda,
              const Vector& /*anchor*/) const override {
    // A run that diverges is for the driver to end.
    if (!std::isfinite(v.norm())) return v;
    const Svd svd = thresholder_(AsMatrix(v), step * term_->Weight(lambda), accuracy_);
    last_prox_ = Flat(Expand(svd));
    last_norm_ = svd.s.sum();
    return last_prox_;
  }
  double SecondValue(const Vector& y, double lambda) const override {
    return PenaltyValue(y, lambda);
  }
  double PenaltyValue(const Vector& x, double lambda) const override {
    const double weight = term_->Weight(lambda);
    if (last_prox_.size() > 0 && x == last_prox_) return weight * last_norm_;
    return std::isfinite(x.norm()) ? weight * ThinSvd(AsMatrix(x)).s.sum() : kInfinity;
  }

 private:
  Block AsMatrix(const Vector& x) const { return x.reshaped(term_->rows(), term_->columns()); }

  std::shared_ptr<DataTerm> term_;
  double accuracy_;
  double last_rho_ = term_->NaturalRho();
  mutable Thresholder thresholder_;
  mutable Vector last_prox_;
  mutable double last_norm_ = 0;
};

class NuclearForms final : public Forms {
 public:
  explicit NuclearForms(std::shared_ptr<NuclearForm> form) : form_(std::move(form)) {}

  Index size() const override { return form_->size(); }
  std::shared_ptr<ProximalForm> Proximal() const override { return form_; }
  std::shared_ptr<SplitForm> Split() const override { return form_; }
  std::shared_ptr<SplitForm> SmoothSplit() const override {
    return form_->IsFirstSmooth() ? form_ : nullptr;
  }

 private:
  std::shared_ptr<NuclearForm> form_;
};

class EntryTerm final : public DataTerm {
 public:
  explicit EntryTerm(const EntryLoss& loss) : loss_(loss) {}

  Index rows() const override { return loss_.targets.rows(); }
  Index columns() const override { return loss_.targets.cols(); }
  bool IsSmooth() const override { return loss_.softness > 0; }
  double Weight(double lambda) const override { return loss_.IsConstraint() ? 1 : lambda; }
  // At a kink, the dual point's singular values are about 1.
  double NaturalRho() const override {
    const double norm = std::isinf(loss_.bound) && IsSmooth() ? 0 : loss_.TargetNorm();
    const double threshold = loss_.softness + norm / std::sqrt(std::min(rows(), columns())) / 4;
    return threshold > 0 ? 1 / threshold : 1;
  }
  double Value(const Vector& x, Vector* gradient) const override {
    if (gradient != nullptr) *gradient = -loss_.Slopes(x, 0);
    return loss_.Value(x);
  }
  Vector Prox(const Vector& v, double rho) override { return v + loss_.Slopes(v, 1 / rho) / rho; }

 private:
  const EntryLoss& loss_;
};

}  // namespace

std::unique_ptr<Algorithm> MakeOnDenseForms(std::string_view name, std::shared_ptr<DataTerm> term,
                                            double tolerance, Start start) {
  const LowRankEstimate first = EstimateAt(start.point, term->rows(), term->columns());
  start.point = Point::Of(Flat(Expand(first.x)));
  start.point.dual = Flat(first.dual);
  return MakeFromToolbox(
      name, NuclearForms(std::make_shared<NuclearForm>(std::move(term), tolerance)), start);
}

std::unique_ptr<Algorithm> MakeOnEntries(std::string_view name, const EntryLoss& loss,
                                         double tolerance, const Start& start) {
  if (name == kSubspaceAdmm) return MakeSubspaceAdmm(loss, start);
  return MakeOnDenseForms(name, std::make_shared<EntryTerm>(loss), tolerance, start);
}

}  // namespace nadir
