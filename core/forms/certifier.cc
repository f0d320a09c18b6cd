#include "core/forms/certifier.h"

#include <algorithm>

#include "core/forms/empty_loss.h"
#include "core/losses/one_sided.h"

namespace nadir {
namespace {

// Where a margin is so wide that the loss is flat to rounding, a Newton step shows nothing. This is
// the part of `free` that moves only such scores, or empty if there are none.
Vector SaturatedPart(const Composite& form, const Point& free, const Block& scores) {
  // A large count raises the rounding, and so hides narrower margins.
  const double wide = std::max(20 - std::log1p(form.loss.response().maxCoeff()), 8.0);
  const Block margins = form.outputs() == 1
                            ? Block(form.loss.Gains(scores))
                            : Block((-scores).colwise() + scores.rowwise().maxCoeff());
  if (!(margins.maxCoeff() > wide)) return {};
  // At these scores the curvature is 0 on the wide margins, and even on the others.
  const Block mask = -1e4 * (margins.array() > wide).cast<double>();
  Block duals = form.loss.CurvatureAt(mask, 0).Times(form.Scores(free));
  DualProjection projection(form);
  return free.values + projection.Project(free.variables, mask, duals, projection.Size(duals));
}

}  // namespace

Certifier::Certifier(const Composite& form)
    : form_(form), projection_(form), empty_loss_(EmptyLoss(form)) {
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
  const auto [free, held] = UnpenalizedPart(claim);
  const bool has_features = std::any_of(
      free.variables.begin(), free.variables.end(),
      [&](Index variable) { return variable % form_.design.columns() != form_.design.ones(); });
  const bool may_recede = has_features ? can_recede_ : intercept_recedes_;
  const bool convex = form_.penalty.IsConvex(claim.lambda);
  if (!convex && !may_recede) return draft;

  // Stationarity is measured on the gradient itself, so a copy of it is projected.
  Block copy = convex ? Block() : duals;
  Block& projected = convex ? duals : copy;
  if (point.dual.size() > 0) projected = point.dual;
  if (const auto* one_sided = dynamic_cast<const OneSided*>(&form_.loss))
    one_sided->MakeFeasible(!form_.penalty.IsPinned(form_.design.ones()), projected);
  draft.dual_size = projection_.Size(projected);
  const Vector step = projection_.Project(free.variables, scores, projected, draft.dual_size);
  if (convex) ReleaseHeld(free.variables, held, scores, draft.dual_size, duals);
  if (may_recede) JudgeAttainment(free, scores, step, draft.certificate);
  // Large coefficients are free of a nonconvex penalty, and may widen the margins for good.
  Optimum& optimum = draft.certificate.optimum;
  if (!convex && optimum == Optimum::kInDoubt) optimum = Optimum::kAttained;
  return draft;
}

// The unpenalised variables with their values, zeros too: those that are free, and those that a
// bound holds.
std::pair<Point, Point> Certifier::UnpenalizedPart(const Claim& claim) const {
  const Indices columns = claim.lambda > 0 ? unpenalized_ : Consecutive(form_.design.columns());
  const Indices& support = claim.point.variables;
  Indices variables[2];
  std::vector<double> values[2];
  for (Index k = 0; k < form_.outputs(); ++k) {
    for (const Index j : columns) {
      if (form_.penalty.IsPinned(j)) continue;
      const Index variable = k * form_.design.columns() + j;
      const auto at = std::lower_bound(support.begin(), support.end(), variable);
      const bool is_used = at != support.end() && *at == variable;
      const double value = is_used ? claim.point.values[at - support.begin()] : 0;
      const int part = form_.penalty.At(variable, 0).IsSmoothAt(value) ? 0 : 1;
      variables[part].push_back(variable);
      values[part].push_back(value);
    }
  }
  return {{std::move(variables[0]), AsVector(values[0])},
          {std::move(variables[1]), AsVector(values[1])}};
}

// A variable that the dual point pulls away from its bound counts as free too.
void Certifier::ReleaseHeld(Indices free, const Point& held, const Block& scores, double dual_size,
                            Block& duals) {
  constexpr int kMostRounds = 4;
  std::vector<bool> is_released(held.variables.size());
  for (int round = 0; round < kMostRounds && !held.variables.empty(); ++round) {
    const Vector gradient = form_.Correlate(held.variables, duals);
    const size_t before = free.size();
    for (Index s = 0; s < gradient.size(); ++s) {
      const Index variable = held.variables[s];
      const double violation = form_.penalty.At(variable, 0).Violation(held.values[s], gradient[s]);
      if (is_released[s] || std::abs(violation) <= projection_.Rounding(variable, dual_size) / 2)
        continue;
      is_released[s] = true;
      free.push_back(variable);
    }
    if (free.size() == before) return;
    projection_.Project(free, scores, duals, dual_size);
  }
}

// Along a direction in which the loss falls for ever, a Newton step moves some score by about 1.
// Where it moves none by half of that, the projected dual point is interior: the minimum exists.
void Certifier::JudgeAttainment(const Point& free, const Block& scores, const Vector& newton_step,
                                Certificate& certificate) const {
  const Array gains = form_.loss.Gains(form_.Scores(free.variables, newton_step));
  const bool is_settled = gains.abs().maxCoeff() < 0.45;
  const auto follow = [&](const Vector& direction) {
    if (direction.size() == 0 || certificate.optimum == Optimum::kUnbounded) return;
    Follow(free.variables, direction, form_.loss.Gains(form_.Scores(free.variables, direction)),
           certificate);
  };
  if (!is_settled) {
    certificate.optimum = Optimum::kInDoubt;
    Follow(free.variables, newton_step, gains, certificate);
  }
  follow(free.values);
  if (certificate.receding.empty()) follow(SaturatedPart(form_, free, scores));
}

// If the loss falls for ever along `direction`, there is no minimum. Where a bound is in the way
// but has no partner on the other side, there may be a way round it, so the minimum is in doubt.
void Certifier::Follow(IndexSpan variables, const Vector& direction, const Array& gains,
                       Certificate& certificate) const {
  constexpr double kNoise = 1e-8;
  const double largest = gains.maxCoeff();
  if (!(largest > kNoise && gains.minCoeff() >= -kNoise * largest)) return;
  Block shares = Block::Zero(form_.design.columns(), form_.outputs());
  for (Index s = 0; s < direction.size(); ++s) {
    const Index j = variables[s] % shares.rows();
    const double share = shares(j, variables[s] / shares.rows()) =
        direction[s] * form_.design.norms()[j] / largest;
    const Term term = form_.penalty.At(j, 0);
    if (std::abs(share) <= kNoise || std::isinf(term.PieceEnd(0, share))) continue;
    if (std::isinf(term.PieceEnd(0, -share))) certificate.optimum = Optimum::kInDoubt;
    return;
  }
  for (Index j = 0; j < shares.rows(); ++j) {
    // Several outputs count only by their differences.
    const double base = shares.cols() > 1 ? shares(j, 0) : 0;
    if ((shares.row(j).array() - base).abs().maxCoeff() > 100 * kNoise)
      certificate.receding.push_back(j);
  }
  if (!certificate.receding.empty()) certificate.optimum = Optimum::kUnbounded;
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
  // A bound can also take the strain of a variable that is only near it, as a mean of iterates is.
  const auto has_bound = [](const Slack& slack) {
    return std::isfinite(slack.gradient < 0 ? slack.term.upper : slack.term.lower);
  };
  if (boxed < largest && std::any_of(slacks.begin(), slacks.end(), has_bound)) {
    std::vector<Slack> open = slacks;
    std::erase_if(open, has_bound);
    gap = std::min(gap, gap_at(std::min(largest, ScaleIntoBox(open))));
  }
  return std::max(gap, 0.0) / objective;
}

}  // namespace nadir
