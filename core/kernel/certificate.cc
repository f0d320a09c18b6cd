#include "core/kernel/certificate.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/design/by_rows.h"
#include "core/kernel/patches.h"
#include "core/svm/scaling.h"

namespace nadir::kernel {
namespace {

// Classes overlap if their hulls in feature space are closer than 1e-6 of the rows' spread there.
constexpr double kTouching = 1e-12;
// And closer than 1e-5 of it with standardised columns.
constexpr double kTouchingIfStandardised = 1e-10;
constexpr double kMostCenteredCells = 1e7;

// What both objectives are made of.
struct Terms {
  Array alpha;
  Array slack;  // 1 - signs_i score_i.
  Array doubt;
  double norm;        // |w|^2.
  double norm_doubt;  // With its rounding.
  double imbalance;   // What sum(beta) != 0 can add to the dual objective.
  bool is_dual_point;
};

Terms TermsOf(const Task& task, const Estimate& estimate, Placement placement, double doubt_share) {
  const Vector beta = placement.scale * estimate.beta();
  const Vector scores = placement.scale * estimate.scores();
  const Array signs = task.classes.signs;
  Terms terms{.alpha = signs * beta.array(),
              .slack = 1 - signs * (scores.array() + placement.intercept),
              .doubt = doubt_share * placement.scale * estimate.doubt()};
  const double mass = beta.lpNorm<1>();
  const double sum = task.settings.has_intercept ? std::abs(beta.sum()) : 0;
  terms.norm = std::max(beta.dot(scores), 0.0);
  terms.norm_doubt =
      (terms.alpha.abs() * terms.doubt).sum() + task.Noise(beta, false) * beta.norm();
  terms.imbalance = sum * std::abs(placement.intercept);
  terms.is_dual_point = (terms.alpha >= 0).all() && sum <= 1e-10 * mass;
  return terms;
}

Certificate SoftMargin(const Task& task, const Terms& terms, double lambda) {
  const Array costs = task.Costs(lambda);
  const bool is_squared = task.settings.is_squared;
  const auto loss = [&](const Array& slack) {
    const Array inside = slack.max(0);
    return is_squared ? (costs * inside * inside).sum() : (costs * inside).sum();
  };
  const double most_norm = terms.norm + terms.norm_doubt;
  const double upper = most_norm / 2 + loss(terms.slack + terms.doubt);
  double lower = terms.alpha.sum() - most_norm / 2 - terms.imbalance;
  if (is_squared) lower -= (terms.alpha * (terms.alpha / costs)).sum() / 4;
  const bool is_within = is_squared || (terms.alpha <= (1 + 4 * kEpsilon) * costs).all();
  if (!(terms.is_dual_point && is_within && lower > 0)) lower = 0;
  const double objective = terms.norm / 2 + loss(terms.slack);
  if (!std::isfinite(objective) || terms.slack.hasNaN()) return {};
  return {.objective = objective, .gap = upper > 0 ? std::max(1 - lower / upper, 0.0) : 0};
}

// Ample room for the rounding in each score. Under a polynomial kernel it grows with the row.
Array ScoreRoundings(const Task& task, const Array& alpha) {
  const double weighted = (alpha.abs() * task.roots.array()).sum();
  const double noise = weighted > 0 ? task.Noise(alpha, false) * alpha.abs().sum() / weighted : 0;
  return 4 * noise * task.roots;
}

// The bound is the dual objective at the best multiple of alpha.
Certificate HardMargin(const Task& task, const Terms& terms) {
  const double most_norm = terms.norm + terms.norm_doubt;
  if (!std::isfinite(most_norm) || terms.slack.hasNaN()) return {};
  const double mass = std::max(terms.alpha.sum() - terms.imbalance, 0.0);
  const double ratio = terms.is_dual_point && most_norm > 0 ? mass / most_norm : 0;
  const Array slack = terms.slack + terms.doubt + ScoreRoundings(task, terms.alpha);
  const double violation = std::max(slack.maxCoeff(), 0.0);
  return {.objective = terms.norm / 2,
          .gap = violation < 1 ? std::max(1 - ratio * ratio, 0.0) : 1,
          .violation = violation};
}

bool AreEqual(const Task& task, Index i, Index j) {
  const Indices& rows = task.classes.rows;
  return SquaredDistance(task.features, rows[i], task.features, rows[j]) == 0;
}

// The mean squared distance in feature space of the support rows from the heaviest, or from the
// origin where no intercept can take a shift away.
double Spread(const Task& task, const Array& alpha) {
  Array distances = task.roots.array().square();
  if (task.settings.has_intercept) {
    Index heaviest = 0;
    alpha.maxCoeff(&heaviest);
    const Indices support = SupportOf(alpha);
    const auto rows = task.Pack(support);
    const auto pivot = task.Pack({&heaviest, 1});
    const double own = distances[heaviest];
    ForEachPatch(*rows, *pivot, {}, [&](const Patch<double>& patch) {
      for (Index i = 0; i < rows->Count(patch.target / kSide); ++i)
        distances[support[patch.target + i]] += own - 2 * patch.values[i];
    });
  }
  return (alpha * distances).sum() / alpha.sum();
}

bool HullsTouch(const Task& task, const Terms& terms, double share) {
  const double distance = (terms.norm + terms.norm_doubt) / std::pow(terms.alpha.sum(), 2);
  return distance <= 4 * share * std::pow(task.roots.maxCoeff(), 2) &&
         distance <= share * Spread(task, terms.alpha);
}

// A wide column can hide a narrow one that separates the classes. A true proof holds in any units,
// because they do not change which polynomials there are. With a coef0, nor does the origin.
bool HullsTouchInAnyUnits(const Task& task, const Array& alpha, IndexSpan support) {
  const Features rows = PickRows(task.features, Pick(task.classes.rows, support));
  const bool has_coef0 = task.settings.kernel.coef0 > 0;
  const std::vector<double> ones(support.size(), 1);
  svm::Scaling scaling = svm::MeasureScaling(rows, ones, /*centers=*/true);
  const double cells = static_cast<double>(rows.rows) * static_cast<double>(rows.columns);
  if (!has_coef0 || (IsSparse(rows) && cells > kMostCenteredCells)) {
    for (Index j = 0; j < rows.columns; ++j)
      scaling.scales[j] = std::hypot(scaling.scales[j], std::exchange(scaling.centers[j], 0));
  }
  const Features scaled = svm::Scaled(rows, scaling);
  SvmSettings settings = task.settings;
  settings.kernel.gamma = rows.rows / std::max(SumOfSquares(scaled), 1.0);
  settings.kernel.coef0 = has_coef0 ? 1 : 0;
  const Coding coding = ChooseCoding(settings.kernel, scaled);
  const Vector signs = Gather(task.classes.signs, support);
  const Task alike(scaled, settings, coding, {Consecutive(rows.rows), signs, AsVector(ones)});
  Estimate estimate(alike, signs.cwiseProduct(Gather(alpha.matrix(), support)));
  estimate.Refine({1, 0});
  return HullsTouch(alike, TermsOf(alike, estimate, {1, 0}, 1), kTouchingIfStandardised);
}

// Farkas's lemma: every hard margin has |w| >= sum(alpha) / |sum_i beta_i phi_i|.
bool ProvesOverlap(const Task& task, const Terms& terms) {
  const Indices support = SupportOf(terms.alpha);
  if (!terms.is_dual_point || support.empty()) return false;
  const Vector& signs = task.classes.signs;
  if (support.size() == 2 && signs[support[0]] != signs[support[1]] &&
      AreEqual(task, support[0], support[1])) {
    return true;
  }
  return !task.IsRbf() && HullsTouch(task, terms, kTouching) &&
         HullsTouchInAnyUnits(task, terms.alpha, support);
}

uint64_t HashOfRow(const Features& features, Index row) {
  uint64_t hash = 0;
  ForEachInRow(features, row, [&](Index column, double value) {
    if (value != 0)
      hash = std::rotl((hash + column) * 0x9e3779b97f4a7c15, 29) ^ std::bit_cast<uint64_t>(value);
  });
  return hash;
}

}  // namespace

Certificate Judge(const Task& task, const Estimate& estimate, Placement placement, double lambda) {
  const Terms terms = TermsOf(task, estimate, placement, 1);
  if (lambda > 0) return SoftMargin(task, terms, lambda);
  Certificate certificate = HardMargin(task, terms);
  if (certificate.violation > 0 && ProvesOverlap(task, terms))
    certificate.optimum = Optimum::kInfeasible;
  return certificate;
}

Certificate Guess(const Task& task, const Estimate& estimate, Placement placement, double lambda) {
  const Terms terms = TermsOf(task, estimate, placement, 0);
  return lambda > 0 ? SoftMargin(task, terms, lambda) : HardMargin(task, terms);
}

std::optional<Vector> FindContradiction(const Task& task) {
  const Vector& signs = task.classes.signs;
  std::vector<std::tuple<uint64_t, double, Index>> keys;
  for (Index i = 0; i < task.size(); ++i)
    keys.emplace_back(HashOfRow(task.features, task.classes.rows[i]), signs[i], i);
  std::sort(keys.begin(), keys.end());
  for (size_t k = 1; k < keys.size(); ++k) {
    const auto [last_hash, last_sign, j] = keys[k - 1];
    const auto [hash, sign, i] = keys[k];
    if (hash != last_hash || sign == last_sign || !AreEqual(task, i, j)) continue;
    Vector beta = Vector::Zero(task.size());
    beta[i] = sign;
    beta[j] = last_sign;
    return beta;
  }
  return std::nullopt;
}

}  // namespace nadir::kernel
