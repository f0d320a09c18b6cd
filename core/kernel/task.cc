#include "core/kernel/task.h"

#include <cmath>

namespace nadir::kernel {
namespace {

double UnitRounding(bool is_single) {
  return (is_single ? std::numeric_limits<float>::epsilon() : kEpsilon) / 2;
}

}  // namespace

Task::Task(const Features& features, const SvmSettings& settings, const Coding& coding,
           TwoClasses classes)
    : features(features),
      settings(settings),
      coding(coding),
      classes(std::move(classes)),
      squares(Gather(coding.squares, this->classes.rows)),
      roots(Vector::Ones(size())) {
  for (Index i = 0; i < size() && !IsRbf(); ++i)
    roots[i] = std::pow(squares[i] + coding.kernel.coef0, coding.kernel.degree / 2.0);
}

std::unique_ptr<Panels<double>> Task::Pack(IndexSpan positions) const {
  return Panels<double>::Of(coding, features, Pick(classes.rows, positions));
}

Vector Task::Costs(double lambda) const {
  return (classes.weights / lambda).cwiseMax(1e-290).cwiseMin(1e290);
}

bool Task::SuitsSingle(double lambda) const {
  constexpr Index kFewRows = 256;
  const auto is_moderate = [](double value) { return value > 1e-8 && value < 1e8; };
  if (size() <= kFewRows || !is_moderate(std::pow(roots.maxCoeff(), 2))) return false;
  if (lambda > 0 && Costs(lambda).minCoeff() < 1e-12) return false;
  if (coding.lattice && !is_moderate(1e4 * coding.kernel.gamma * std::pow(coding.lattice->step, 2)))
    return false;
  return !IsRbf() || squares.maxCoeff() < 500;
}

// A sum whose terms pass through m roundings is within m u |a| |b| of a.b. The inputs, the
// exponential or power and the rest add at most 16 more.
Vector Task::ErrorBound(const Vector& change, bool is_single) const {
  const bool has_integers = coding.UsesIntegers(is_single);
  const Index depth = coding.most_depth;
  const Index roundings = has_integers       ? 0
                          : coding.is_sparse ? depth
                                             : std::min(depth, kRun) + depth / kRun;
  const double product_rate = static_cast<double>(roundings) * UnitRounding(is_single);
  // The sums over changes are in double precision, and get an ample share.
  const double other_rate = 16 * UnitRounding(is_single) + 4096 * kEpsilon;
  const double rate = product_rate + other_rate;
  const Vector moves = change.cwiseAbs();
  const double total = moves.sum();
  if (total == 0) return Vector::Zero(size());
  if (!IsRbf()) return coding.kernel.degree * rate * moves.dot(roots) * roots;
  // The kernel's slope in the distance is below 1.
  const double off_lattice = has_integers ? 2 * coding.lattice->error * total : 0;
  const Array capped = squares.array().min(1e100);
  return rate * (capped * total + (moves.array() * capped).sum()) + other_rate * total +
         off_lattice;
}

double Task::Noise(const Vector& beta, bool is_single) const {
  const auto alpha = beta.array().abs();
  const double mass = alpha.sum();
  if (mass == 0) return 0;
  if (IsRbf()) {
    const double growth = is_single ? 1 + (alpha * squares.array()).sum() / mass : 1;
    return 2 * UnitRounding(is_single) * growth * beta.norm();
  }
  const auto terms = alpha * roots.array();
  return 2 * UnitRounding(is_single) * coding.kernel.degree * terms.matrix().norm() * terms.sum() /
         mass;
}

Indices SupportOf(const Vector& beta) {
  Indices support;
  for (Index i = 0; i < beta.size(); ++i) {
    if (beta[i] != 0) support.push_back(i);
  }
  return support;
}

}  // namespace nadir::kernel
