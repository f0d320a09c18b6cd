// |A vec(X) - y|^2 / 2 + lambda |X|_*. Since vec goes row by row, the points are of X's transpose.
#include "core/forms/scaled_design.h"
#include "core/linalg/interrupt.h"
#include "core/nuclear/dense_forms.h"
#include "core/nuclear/formulations.h"
#include "core/spectral/norm_bound.h"

namespace nadir {
namespace {

// A is K / scale on the columns that are not all 0.
class MapTerm final : public DataTerm {
 public:
  MapTerm(const Composite& form, Index rows, Index columns)
      : matrix_(form, Scaling::kUniform),
        rows_(rows),
        columns_(columns),
        scale_(matrix_.scales().size() > 0 ? matrix_.scales()[0] : 1),
        response_(matrix_.Weigh(form.loss.response().matrix())),
        correlations_(matrix_.TransposeTimes(response_)) {}

  Index rows() const override { return rows_; }
  Index columns() const override { return columns_; }
  bool IsSmooth() const override { return true; }
  double NaturalRho() const override { return 0.25 / (scale_ * scale_); }
  bool Factors() const { return matrix_.Factors(); }
  const Vector& response() const { return response_; }

  // y - A x.
  Vector Residual(const Vector& x) const { return response_ - matrix_.Times(ToScaled(x)); }
  // A' r.
  Vector Correlate(const Vector& residual) const {
    return Scatter(matrix_.TransposeTimes(residual) / scale_, Vector::Zero(rows_ * columns_));
  }

  double Value(const Vector& x, Vector* gradient) const override {
    const Vector residual = Residual(x);
    if (gradient != nullptr) *gradient = -Correlate(residual);
    return residual.squaredNorm() / 2;
  }

  Vector Prox(const Vector& v, double rho) override {
    const double shift = rho * scale_ * scale_;
    const Vector from = ToScaled(v);
    if (!matrix_.IsWide())
      return Scatter(scale_ * matrix_.Solve(correlations_ + shift * from, shift), v);
    return Scatter(scale_ * (from + matrix_.TransposeTimes(matrix_.Solve(Residual(v), shift))), v);
  }

 private:
  Vector ToScaled(const Vector& x) const { return Gather(x, matrix_.variables()) / scale_; }
  Vector Scatter(const Vector& values, Vector into) const {
    for (Index k = 0; k < values.size(); ++k) into[matrix_.variables()[k]] = values[k];
    return into;
  }

  ScaledDesign matrix_;
  Index rows_;
  Index columns_;
  double scale_;
  Vector response_;
  Vector correlations_;  // K'y
};

class LinearMapProblem final : public Formulation {
 public:
  LinearMapProblem(const Composite& form, Index rows, Index columns, double tolerance)
      : term_(std::make_shared<MapTerm>(form, columns, rows)), tolerance_(tolerance) {}

  // With its systems factored, ADMM minds neither a small lambda nor a badly conditioned map.
  std::string_view FastestAlgorithm() const override { return term_->Factors() ? "admm" : "fista"; }

  std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, double /*lambda*/,
                                           const Start& start) const override {
    return MakeOnDenseForms(name, term_, tolerance_, start);
  }

  Point PointOf(const LowRankSolution& solution) const override {
    return ToPoint({.x = {solution.v, solution.s, solution.u}});
  }

  LowRankSolution SolutionOf(const Point& point, double /*lambda*/) const override {
    Svd x = EstimateAt(point, term_->rows(), term_->columns()).x;
    return {std::move(x.v), std::move(x.s), std::move(x.u)};
  }

  // The lower bound is <u, y> - |u|^2 / 2, for the best multiple u of the residual that has
  // |A'u|_2 <= lambda.
  Certificate Certify(const LowRankSolution& solution, double lambda) const override {
    const InterruptScope uninterrupted(nullptr);
    const Svd x{solution.v, solution.s, solution.u};
    const Vector residual = term_->Residual(Flat(Expand(x)));
    const double squares = residual.squaredNorm();
    const double objective = squares / 2 + lambda * NuclearNorm(x);
    if (objective <= kNegligibleObjective * term_->response().squaredNorm() / 2)
      return {objective, 0};
    const double alignment = residual.dot(term_->response());
    if (!(alignment > 0)) return {objective, 1};
    const double multiple =
        std::min(alignment / squares, lambda / NormOfCorrelations(residual, SlackFor(tolerance_)));
    const double lower = multiple * (alignment - multiple * squares / 2);
    return {objective, std::max(1 - lower / objective, 0.0)};
  }

  double LargestLambda() const override { return NormOfCorrelations(term_->response(), 1e-10); }

 private:
  double NormOfCorrelations(const Vector& residual, double slack) const {
    return SpectralNormBound(
        Block(term_->Correlate(residual).reshaped(term_->rows(), term_->columns())), slack);
  }

  std::shared_ptr<MapTerm> term_;
  double tolerance_;
};

}  // namespace

std::unique_ptr<Formulation> GeneralLowRank(const Composite& form, Index rows, Index columns,
                                            double tolerance) {
  return std::make_unique<LinearMapProblem>(form, rows, columns, tolerance);
}

}  // namespace nadir
