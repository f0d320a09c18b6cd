// --standardize, and the hint that suggests it.
#pragma once

#include "core/design/by_rows.h"

namespace nadir::svm {

// Feature j becomes (x - centers[j]) / scales[j]. Both are empty for none.
struct Scaling {
  std::vector<double> centers;
  std::vector<double> scales;

  // The model's, which has passed Check.
  static Scaling Of(const Model& model);
  void Store(Annex& annex) const;
};

// Weighted means, or 0 without `centers`, and standard deviations. A constant column has scale 1.
Scaling MeasureScaling(const Features& features, std::span<const double> weights, bool centers);

// A sparse matrix stays sparse unless it is centred.
Features Scaled(Features features, const Scaling& scaling);

// A note if the columns' scales differ widely, or are large for a kernel with this gamma (0 for
// none), judged from a sample of `rows`. Otherwise empty.
std::string ScaleHint(const Features& features, IndexSpan rows, const Encoding& encoding,
                      double gamma);

// The same if the rows lie far from the origin, which a polynomial kernel minds too.
std::string PolynomialHint(const Features& features, std::span<const double> weights, double gamma);

}  // namespace nadir::svm
