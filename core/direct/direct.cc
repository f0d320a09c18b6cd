#include "core/direct/direct.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/algorithms/quasi_newton.h"
#include "core/direct/pseudo_inverse.h"
#include "core/forms/certifier.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

// A gap that is mostly rounding differs with the order of the sums. So that a later check bears it
// out, this raises it to `worst`, but never across the tolerance.
void AllowForRounding(double worst, double tolerance, Certificate& certificate) {
  worst = std::min(worst, certificate.Meets(tolerance) ? tolerance : 1);
  if (worst > std::abs(certificate.gap)) certificate.gap = worst;
}

class LeastSquares final : public Algorithm {
 public:
  LeastSquares(const Composite& form, Start start, bool forms_gram)
      : form_(form), forms_gram_(forms_gram), point_(std::move(start.point)) {}

  void Begin(std::span<const Goal> goals) override { tolerance_ = goals[0].tolerance; }

  StepResult Step() override {
    const WeightedMatrix matrix = FreeColumns(form_, 0);
    const Block response = matrix.Weigh(form_.loss.response().matrix());
    if (const auto certificate = forms_gram_ ? std::nullopt : Iterate(matrix, response))
      return {.objective = certificate->objective, .stalled = true, .certificate = certificate};
    PseudoInverse inverse(matrix);
    const Solution solution =
        matrix.IsWide() ? inverse.Solve(response) : inverse.space().Fit(response);
    point_ = Point::Of(matrix.design_columns(), solution.x);
    // The refined residual is a dual point as it stands, which spares the certifier a
    // factorisation.
    point_.dual = -matrix.Spread(solution.residual);
    // That of an exact fit is only rounding, and 0 serves better.
    if (solution.residual.norm() <= 1e-10 * response.norm()) point_.dual.setZero();
    Certificate certificate = Certifier(form_).Certify(point_, 0);
    if (certificate.gap > 0) {
      AllowForRounding(
          solution.residual.norm() * form_.ScoreRounding(point_) / certificate.objective,
          tolerance_, certificate);
    }
    // A model keeps it only where its coefficients could not rebuild it.
    if (!matrix.IsWide() && inverse.space().IsSound()) point_.dual = Vector();
    return {.objective = certificate.objective, .stalled = true, .certificate = certificate};
  }

  Point point() const override { return point_; }

 private:
  // Moves to the solution of least norm, if conjugate gradients are quick to find and prove it.
  std::optional<Certificate> Iterate(const WeightedMatrix& matrix, const Vector& response) {
    const std::optional<Vector> null = matrix.NullProbeIfQuick();
    const std::optional<Vector> x = null ? matrix.SolveIfQuick(response) : std::nullopt;
    if (!null || !x) return std::nullopt;
    Point point = Point::Of(matrix.design_columns(), *x);
    const Certificate certificate = Certifier(form_).Certify(point, 0);
    if (!certificate.Meets(tolerance_)) return std::nullopt;
    point.parts.arrays[kNullProbePart] = Tensor::Of(std::vector(null->begin(), null->end()));
    point_ = std::move(point);
    return certificate;
  }

  Composite form_;
  bool forms_gram_;
  double tolerance_ = 0;
  Point point_;
};

}  // namespace

std::string_view FastestQuadraticAlgorithm(const Composite& form, double lambda, bool is_path) {
  // Up to this many free columns, the certificate of an iterative fit would factor them anyway.
  constexpr Index kAlwaysFactored = 5000;
  // Beside penalised columns, the free ones get a dense basis.
  constexpr Index kMostFree = 256;
  const WeightedMatrix free = FreeColumns(form, lambda);
  if (lambda == 0) {
    if (free.columns() > kAlwaysFactored && free.FavorsIteration()) return "conjugate-gradient";
    return free.MayBeQuick() ? "lanczos" : "direct";
  }
  if (free.columns() > kMostFree) return "working-set";
  const WeightedMatrix matrix = PenalizedColumns(form);
  if (matrix.CanFactor() && matrix.FactoringSteps() <= 25) return "direct";
  if (is_path || !matrix.IsSparse()) return "lanczos";
  return matrix.IsWide() && !QuasiNewtonSuits(form, lambda, lambda) ? "lanczos" : "working-set";
}

absl::Status CheckDirectFits(const Spec& spec, const Composite& form) {
  if (spec.solver.algorithm != "direct" || FreeColumns(form, 0).CanFactor())
    return absl::OkStatus();
  std::vector<std::string_view> others = FittingAlgorithms(spec);
  std::erase(others, "direct");
  return OptionError("algorithm",
                     fmt::format("direct needs sparse data to have at most {0} rows or at most {0} "
                                 "columns; this problem can be solved by auto, {1}",
                                 kLargestFactoredSide, fmt::join(others, ", ")));
}

std::unique_ptr<Algorithm> MakeLeastSquares(const Composite& form, Start start, bool forms_gram) {
  return std::make_unique<LeastSquares>(form, std::move(start), forms_gram);
}

}  // namespace nadir
