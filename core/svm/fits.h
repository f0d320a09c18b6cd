// How the two-class models at one C and gamma are stored as a Fit.
//
// The intercepts have an entry for each model, and a linear model's coefficients are in the data's
// units. In the annex, entries [starts[d], starts[d + 1]) of `rows` and `dual_coef` are the rows of
// model d whose alpha is not 0, and alpha times their sign. Row d of `outcomes` is its objective,
// gap, violation (-1 for none), iterations and Ending.
#pragma once

#include "core/driver/driver.h"
#include "core/svm/training.h"

namespace nadir::svm {

struct Setting {
  double c = 1;      // Infinite for a hard margin.
  double gamma = 0;  // 0 without a kernel.

  double lambda() const { return 1 / c; }
  static Setting Of(const Fit& fit);
};

struct DualTerms {
  std::span<const double> rows;
  std::span<const double> coefficients;
};
DualTerms TermsOf(const Fit& fit, Index duel);

// The rows that any of these fits uses, rising.
std::vector<double> SupportOf(std::span<const Fit> fits);

// That of w = 0 and c = 0, which needs no pass over the rows.
Certificate EmptyCertificate(const Training& training, Duel duel, double lambda);
inline bool IsEmpty(const Point& point) {
  return point.variables.empty() && point.dual.size() == 0;
}

// That of the sum of independent objectives.
Certificate Combined(std::span<const Certificate> parts);
Certificate Combined(std::span<const Outcome> outcomes);

Fit ToFit(const Spec& spec, const Training& training, Setting setting,
          std::span<const Outcome> outcomes);

// The fit's coefficients are on the training's features. Dual terms of rows that are not of that
// class here are left out, and then a linear model has no dual point at all.
Point PointOf(const Spec& spec, const Training& training, const Fit& fit, Index duel);
bool HasEnded(const Fit& fit, Index duel);
std::vector<Outcome> OutcomesOf(const Spec& spec, const Training& training, const Fit& fit);

// The annex is as described above.
absl::Status CheckFit(const Fit& fit);

}  // namespace nadir::svm
