#include "core/ranking/ranking_forms.h"

#include "core/forms/smooth.h"
#include "core/ranking/pair_loss.h"

namespace nadir {

class RankingForms::Form final : public SmoothForm {
 public:
  explicit Form(const RankingForms& forms) : forms_(forms), ranker_(forms.ranker_) {}

  double Value(const Vector& z, double lambda, Vector* gradient) const override {
    return ValueAt(SiteOf(z), lambda, gradient);
  }

  Site SiteOf(Vector z) const override {
    Vector scores = ranker_.Scores(forms_.ToWeights(z));
    return {std::move(z), std::move(scores)};
  }

  double ValueAt(const Site& site, double /*lambda*/, Vector* gradient) const override {
    const double value =
        ranker_.Objective(forms_.ToWeights(site.x), site.image, forms_.cost_, gradient);
    if (gradient != nullptr) *gradient = forms_.ToSlopes(*gradient);
    return value;
  }

  LinearMap HessianAt(const Vector& z, double /*lambda*/) const override {
    const auto loss = std::make_shared<const PairLoss>(ranker_.queries(), SiteOf(z).image);
    return [this, loss, diagonal = loss->Diagonal()](const Vector& direction) {
      const Vector w = forms_.ToWeights(direction);
      const Vector scores = ranker_.Scores(w);
      const Vector pulls = diagonal.cwiseProduct(scores) + loss->OffDiagonalTimes(scores);
      return forms_.ToSlopes(w +
                             forms_.cost_ * ranker_.design().Correlate(ranker_.columns(), pulls));
    };
  }

 private:
  const RankingForms& forms_;
  const Ranker& ranker_;
};

RankingForms::RankingForms(const Ranker& ranker) : ranker_(ranker) {
  TakeCurvatureAt(Vector::Zero(size()));
}

void RankingForms::TakeCurvatureAt(const Vector& w) {
  constexpr Index kMostFactored = 1000;
  const Design& design = ranker_.design();
  const Vector diagonal = PairLoss(ranker_.queries(), ranker_.Scores(w)).Diagonal();
  if (size() > kMostFactored) {
    curvature_ = diagonal.mean() * design.norms().head(size()).cwiseAbs2();
    return;
  }
  curvature_.resize(size(), size());
  design.Gram(ranker_.columns(), diagonal, Precision::kDouble, curvature_);
}

void RankingForms::SetCost(double cost) {
  cost_ = cost;
  if (curvature_.cols() < size()) {
    roots_ = (1 + cost * curvature_.array()).sqrt();
    return;
  }
  Block hessian = cost * curvature_;
  hessian.diagonal().array() += 1;
  factor_ = Cholesky(1e-12);
  factor_.Append(hessian);
}

std::shared_ptr<SmoothForm> RankingForms::Smooth() const { return std::make_shared<Form>(*this); }

Point RankingForms::ToPoint(const Vector& w) const {
  if (roots_.size() > 0) return Point::Of(Vector(w.cwiseProduct(roots_)));
  Vector z(size());
  for (Index j = 0; j < size(); ++j)
    z[j] = factor_.lower().col(j).tail(size() - j).dot(w.tail(size() - j));
  return Point::Of(z);
}

Vector RankingForms::ToWeights(Vector z) const {
  if (roots_.size() > 0) return z.cwiseQuotient(roots_);
  factor_.SolveUpper(z);
  return z;
}

Vector RankingForms::ToSlopes(Vector gradient) const {
  if (roots_.size() > 0) return gradient.cwiseQuotient(roots_);
  factor_.SolveLower(gradient);
  return gradient;
}

}  // namespace nadir
