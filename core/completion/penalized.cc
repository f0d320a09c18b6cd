#include "core/completion/penalized.h"

#include <algorithm>

#include "core/completion/factors.h"
#include "core/completion/passes.h"
#include "core/completion/residual_norm.h"
#include "core/linalg/interrupt.h"
#include "core/spectral/norm_bound.h"

namespace nadir {
namespace {

// What a solution leaves of the entries.
struct Examination {
  GapTerms terms;
  Vector residuals;
  double norm = 0;                     // |R|_2, from below.
  std::optional<double> stationarity;  // Where the cap binds.
};

class Penalized : public Formulation {
 public:
  Penalized(const KnownEntries& entries, const PenalizedSettings& settings)
      : entries_(entries),
        settings_(settings),
        empty_objective_(entries.values.squaredNorm() / 2) {}

  std::string_view FastestAlgorithm() const override { return kAlternatingLeastSquares; }

  std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view /*name*/, double /*lambda*/,
                                           const Start& start) const override {
    return MakeAlternatingLeastSquares(entries_, settings_, start);
  }

  Point PointOf(const LowRankSolution& solution) const override {
    return {.parts = StoreFactors(solution)};
  }

  LowRankSolution SolutionOf(const Point& point, double /*lambda*/) const override {
    return LoadFactors(point.parts);
  }

  Certificate Certify(const LowRankSolution& solution, double lambda) const override {
    const InterruptScope uninterrupted(nullptr);
    const Examination found = Examine(solution, lambda);
    const double objective = found.terms.Objective();
    if (IsNegligible(found)) return {objective, 0};
    if (found.stationarity) return {objective, *found.stationarity};
    // The slack adds a few hundredths to the gap, or of the tolerance.
    const double slack =
        0.03 * std::clamp(found.norm / lambda - 1, std::min(settings_.tolerance, 0.1), 0.1);
    if (kind() == CertificateKind::kEstimatedGap)
      return {objective, found.terms.Gap((1 + slack) * found.norm)};
    const double estimate = std::max(found.norm, (1 - 2 * slack) * lambda);
    return {objective, found.terms.Gap(BoundNorm(entries_, found.residuals, estimate, slack))};
  }

  CertificateKind kind() const override {
    return !settings_.is_rough && entries_.few().rows <= kMostLinesToProve
               ? CertificateKind::kDualityGap
               : CertificateKind::kEstimatedGap;
  }

  bool IsCapped(const LowRankSolution& solution, double lambda) const override {
    if (!MayBeCapped(solution, lambda)) return false;
    const InterruptScope uninterrupted(nullptr);
    const Examination found = Examine(solution, lambda);
    return found.stationarity && !IsNegligible(found);
  }

  double LargestLambda() const override {
    const Vector& values = entries_.many().values;
    const double rough = EstimateNorm(entries_, values, 0, 0);
    return EstimateNorm(entries_, values, rough, 1e-3);
  }

 private:
  bool MayBeCapped(const LowRankSolution& solution, double lambda) const {
    return solution.s.size() >= settings_.most_rank || lambda == 0;
  }

  bool IsNegligible(const Examination& found) const {
    return found.terms.Objective() <= kNegligibleObjective * empty_objective_;
  }

  Examination Examine(const LowRankSolution& x, double lambda) const {
    const Index rank = x.s.size();
    const Block few = AsFactor(entries_.RowsAreFew() ? x.u : x.v);
    Block many = AsFactor(entries_.RowsAreFew() ? x.v : x.u);
    many.topRows(rank).array().colwise() *= x.s.array();
    Examination found;
    const Misfit misfit = MeasureMisfit(entries_.many(), many, few, &found.residuals);
    // This is no less than |X|_* even if the vectors are not orthonormal.
    const double nuclear_norm =
        x.s.dot(x.u.colwise().norm().cwiseProduct(x.v.colwise().norm()).transpose());
    found.terms = {lambda, misfit.squares, Flat(misfit.products).dot(Flat(many)), nuclear_norm};
    // Near the optimum `rank` singular values cluster at lambda, and Lanczos is slow to part them.
    const double within = SpectralNormBound(misfit.products.topRows(rank), 1e-10);
    // A proof finds what a rough estimate misses, at the price of more Cholesky factors.
    const bool has_cheap_proof =
        kind() == CertificateKind::kDualityGap && !MayBeCapped(x, lambda) &&
        std::pow(entries_.few().rows, 3) < 8000 * static_cast<double>(entries_.few().size());
    const double accuracy =
        std::max(within / lambda - 1, has_cheap_proof ? 0.1 : settings_.tolerance);
    found.norm = std::max(
        within, EstimateNorm(entries_, found.residuals, lambda, lambda > 0 ? accuracy : 0));
    if (MayBeCapped(x, lambda)) AddStationarity(x, found);
    return found;
  }

  // The gradient along the matrices of this rank, over the same part of the gradient at 0. The cap
  // binds if R has more beyond lambda than that gradient explains.
  void AddStationarity(const LowRankSolution& x, Examination& found) const {
    const double lambda = found.terms.lambda;
    double slope = 0;
    double first_slope = 0;
    for (const KnownEntries* lines : {&entries_.few(), &entries_.many()}) {
      const bool are_rows = (lines == &entries_.few()) == entries_.RowsAreFew();
      const Block& own = are_rows ? x.u : x.v;
      const Block other = AsFactor(are_rows ? x.v : x.u);
      const Block pull = MeasureMisfit(*lines, AsFactor(own * x.s.asDiagonal()), other).products;
      slope += (pull.topRows(own.cols()) - lambda * own.transpose()).squaredNorm();
      first_slope += MeasureMisfit(*lines, Block::Zero(pull.rows(), pull.cols()), other)
                         .products.squaredNorm();
    }
    const bool binds = found.norm > lambda + std::sqrt(slope) &&
                       found.terms.Gap(found.norm) > settings_.tolerance / 2;
    if (x.s.size() < settings_.most_rank) slope += found.norm * found.norm;
    if (binds || lambda == 0) found.stationarity = std::sqrt(slope / std::max(first_slope, slope));
  }

  BothWays entries_;
  PenalizedSettings settings_;
  double empty_objective_;
};

}  // namespace

double GapTerms::Gap(double residual_norm) const {
  if (Objective() == 0) return 0;
  const double scaling =
      squares > 0 ? std::clamp(1 + alignment / squares, 0.0, lambda / residual_norm) : 0;
  const double gap =
      std::pow(1 - scaling, 2) * squares / 2 + lambda * nuclear_norm - scaling * alignment;
  return std::max(gap, 0.0) / Objective();
}

std::unique_ptr<Formulation> PenalizedCompletion(const KnownEntries& entries,
                                                 const PenalizedSettings& settings) {
  return std::make_unique<Penalized>(entries, settings);
}

}  // namespace nadir
