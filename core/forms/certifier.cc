#include "core/forms/certifier.h"

#include <algorithm>

namespace nadir {

Certifier::Certifier(const Composite& form)
    : form_(form), projection_(form), empty_loss_(form.Objective(form.EmptyPoint(), 0)) {
  const Array gains = form.loss.Gains(-Block::Ones(form.design.rows(), form.outputs()));
  can_recede_ = gains.size() > 0;
  intercept_recedes_ = can_recede_ && gains.minCoeff() >= 0 && gains.maxCoeff() > 0;
  for (Index j = 0; j < form.design.columns(); ++j) {
    if (!form.penalty.IsPenalized(j)) unpenalized_.push_back(j);
  }
}

Index Certifier::BatchSize() const {
  if (form_.design.IsSparse()) return 1;
  const Index numbers = (4 * form_.design.rows() + form_.design.columns()) * form_.outputs();
  return std::clamp<Index>(8'000'000 / numbers, 1, std::max<Index>(16 / form_.outputs(), 1));
}

Certificate Certifier::Certify(const Point& point, double lambda) {
  const Claim claim{point, lambda};
  return Certify({&claim, 1})[0];
}

std::vector<Certificate> Certifier::Certify(std::span<const Claim> claims, Block* gradients) {
  const Index width = form_.outputs();
  std::vector<const Point*> points;
  for (const Claim& claim : claims) points.push_back(&claim.point);
  const Block scores = form_.Scores(points);
  Block duals(scores.rows(), scores.cols());
  std::vector<Draft> drafts;
  for (const Claim& claim : claims) {
    const Index first = std::ssize(drafts) * width;
    Block own;
    drafts.push_back(Prepare(claim, scores.middleCols(first, width), own));
    duals.middleCols(first, width) = own;
  }
  Block correlations = form_.design.Correlate(duals);
  std::vector<Certificate> certificates;
  for (Index b = 0; b < std::ssize(claims); ++b) {
    certificates.push_back(drafts[b].certificate);
    certificates.back().gap =
        Gap(claims[b], drafts[b], scores.middleCols(b * width, width),
            duals.middleCols(b * width, width), correlations.middleCols(b * width, width));
  }
  if (gradients != nullptr) *gradients = std::move(correlations);
  return certificates;
}

Certifier::Draft Certifier::Prepare(const Claim& claim, const Block& scores, Block& duals) {
  const Point& point = claim.point;
  Draft draft;
  draft.loss = form_.loss.Value(scores, &duals);
  draft.certificate.objective =
      draft.loss + form_.penalty.Value(point.variables, point.values, claim.lambda);
  if (!form_.penalty.IsConvex(claim.lambda)) return draft;
  if (point.dual.size() > 0) duals = point.dual;
  draft.dual_size = projection_.Size(duals);
  const Point free = FreePart(claim);
  const Vector step = projection_.Project(free.variables, scores, duals, draft.dual_size);
  const bool has_features = std::any_of(
      free.variables.begin(), free.variables.end(),
      [&](Index variable) { return variable % form_.design.columns() != form_.design.ones(); });
  if (has_features ? can_recede_ : intercept_recedes_)
    draft.certificate.optimum = Attainment(free, step);
  return draft;
}

// The free variables with their values, zeros too.
Point Certifier::FreePart(const Claim& claim) const {
  const Indices columns = claim.lambda > 0 ? unpenalized_ : Consecutive(form_.design.columns());
  const Indices& support = claim.point.variables;
  Indices variables;
  std::vector<double> values;
  for (Index k = 0; k < form_.outputs(); ++k) {
    for (const Index j : columns) {
      const Index variable = k * form_.design.columns() + j;
      const auto at = std::lower_bound(support.begin(), support.end(), variable);
      const bool is_used = at != support.end() && *at == variable;
      const double value = is_used ? claim.point.values[at - support.begin()] : 0;
      if (!form_.penalty.At(variable, 0).IsSmoothAt(value)) continue;
      variables.push_back(variable);
      values.push_back(value);
    }
  }
  return {std::move(variables), AsVector(values)};
}

// Along a direction in which the loss falls for ever, a Newton step moves some score by about 1.
// Where it moves none by half of that, the projected dual point is interior: the minimum exists.
Optimum Certifier::Attainment(const Point& free, const Vector& newton_step) const {
  const Array gains = form_.loss.Gains(form_.Scores(free.variables, newton_step));

  if (Recedes(free.variables, free.values, form_.loss.Gains(form_.Scores(free)))) {
    return Optimum::kUnbounded;
  }
  if (gains.abs().maxCoeff() < 0.45) return Optimum::kAttained;
  return Recedes(free.variables, newton_step, gains) ? Optimum::kUnbounded : Optimum::kInDoubt;
}

bool Certifier::Recedes(IndexSpan variables, const Vector& direction, const Array& gains) const {
  constexpr double kNoise = 1e-8;
  const double largest = gains.maxCoeff();
  if (!(largest > kNoise && gains.minCoeff() >= -kNoise * largest)) return false;
  for (Index s = 0; s < direction.size(); ++s) {
    const double end = form_.penalty.At(variables[s], 0).PieceEnd(0, direction[s]);
    const double norm = form_.design.norms()[variables[s] % form_.design.columns()];
    if (std::isfinite(end) && std::abs(direction[s]) * norm > kNoise * largest) return false;
  }
  return true;
}

double Certifier::Gap(const Claim& claim, const Draft& draft, const Block& scores,
                      const Block& duals, const ConstBlockRef& gradient) const {
  const Point& point = claim.point;
  const Penalty& penalty = form_.penalty;
  const double objective = draft.certificate.objective;
  if (!std::isfinite(objective)) return 1;
  const bool convex = penalty.IsConvex(claim.lambda);
  if (convex && objective <= kNegligibleObjective * empty_loss_) return 0;

  const double l1 = penalty.shape().L1(claim.lambda, 0);
  std::vector<Slack> slacks;
  double rounding = 0;
  size_t next = 0;  // In the point's variables.
  for (Index k = 0; k < gradient.cols(); ++k) {
    for (Index j = 0; j < gradient.rows(); ++j) {
      const bool is_used =
          next < point.variables.size() && point.variables[next] == k * gradient.rows() + j;
      if (!is_used && std::abs(gradient(j, k)) <= l1 && penalty.IsPenalized(j)) continue;
      const double value = is_used ? point.values[static_cast<Index>(next++)] : 0;
      Slack slack{penalty.At(j, claim.lambda, value), value, gradient(j, k)};
      if (convex && slack.term.IsFlat() &&
          std::abs(slack.gradient) <= projection_.Rounding(j, draft.dual_size)) {
        rounding += 2 * std::abs(slack.gradient * value);
        slack.gradient = 0;
      }
      slacks.push_back(slack);
    }
  }
  if (!convex) return LargestViolation(slacks) / claim.lambda;

  const auto gap_at = [&](double scale) {
    const double loss_gap =
        draft.loss + form_.loss.Conjugate(scale * duals) - scale * Flat(duals).dot(Flat(scores));
    return std::max(loss_gap, 0.0) + FenchelGap(slacks, scale) + rounding;
  };
  const double largest = form_.loss.LargestScale(duals);
  const double boxed = std::min(largest, ScaleIntoBox(slacks));
  double gap = std::min(objective, gap_at(boxed));
  if (boxed < largest && penalty.shape().L2(claim.lambda) > 0) gap = std::min(gap, gap_at(largest));
  return std::max(gap, 0.0) / objective;
}

}  // namespace nadir
