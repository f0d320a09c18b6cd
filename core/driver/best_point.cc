#include "core/driver/best_point.h"

#include <algorithm>

namespace nadir {
namespace {

// Momentum and early stochastic steps overshoot by a lot, and still converge.
constexpr double kBlowUp = 1e12;
constexpr int64_t kPatience = 500;

bool IsBetter(const Certificate& first, const Certificate& second) {
  if (first.violation && second.violation) return first.Shortfall() <= second.Shortfall();
  // Objectives that only rounding tells apart are ranked by their gaps.
  if (std::abs(first.objective - second.objective) <= 1e-13 * std::abs(first.objective)) {
    return first.gap <= second.gap;
  }
  return first.objective < second.objective;
}

}  // namespace

void KeepBetter(Point point, const Certificate& certificate, double tolerance, Outcome& best) {
  const bool has_point = best.certificate.objective < kInfinity;
  if (certificate.Meets(tolerance)) {
    best.ending = Ending::kConverged;
  } else if (certificate.RulesOutOptimum()) {
    best.ending = Ending::kNoOptimum;
  } else if (has_point && !IsBetter(certificate, best.certificate)) {
    return;
  }
  best.point = std::move(point);
  best.certificate = certificate;
}

void KeepIfLower(Point point, double objective, Certify certify, double tolerance, Outcome& best) {
  if (!(objective < best.certificate.objective)) return;
  const Certificate certificate = certify(point);
  // A point that meets its constraints wins by its objective, whatever its gap.
  if (certificate.violation && *certificate.violation <= 0) best.certificate = {};
  KeepBetter(std::move(point), certificate, tolerance, best);
}

void DivergenceWatch::Follow(const Algorithm& algorithm, double objective, int64_t iteration) {
  is_alarmed_ = alarm_level_ > 0 && objective > alarm_level_;
  if (is_alarmed_ || alarm_level_ == 0) alarm_level_ = std::sqrt(kBlowUp) * std::abs(objective);
  if (!(objective < lowest_objective_)) return;
  lowest_ = algorithm.point();
  lowest_objective_ = objective;
  lowest_iteration_ = iteration;
}

const Certificate& DivergenceWatch::OfStart(Certify certify) {
  if (!start_certificate_) start_certificate_ = certify(start_);
  return *start_certificate_;
}

bool DivergenceWatch::HasDiverged(const Certificate& certificate, int64_t iteration, bool is_last,
                                  Certify certify) {
  if (!std::isfinite(certificate.objective)) return true;
  if (certificate.violation) return *certificate.violation > std::sqrt(kBlowUp);
  // Noise around a start that is already good is no divergence.
  const double start = std::abs(OfStart(certify).objective);
  const bool is_lost = iteration - lowest_iteration_ > (is_last ? 0 : kPatience);
  return certificate.objective > (is_lost ? 2 : kBlowUp) * start;
}

void DivergenceWatch::Offer(Certify certify, double tolerance, Outcome& best) {
  if (lowest_) KeepIfLower(*std::move(lowest_), lowest_objective_, certify, tolerance, best);
  if (best.IsSettled()) return;
  const Certificate certificate = OfStart(certify);
  KeepBetter(std::move(start_), certificate, tolerance, best);
}

}  // namespace nadir
