// Confusion matrices: the weight of the rows of each true class by their predicted class. They
// travel in an annex, one for each source of scores.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/encoding/observations.h"

namespace nadir {

// With more classes than this, none is kept.
inline constexpr int64_t kMostConfusedClasses = 256;

struct Confusion {
  std::string_view source;  // "training" or "test".
  Tensor counts;            // True classes x predicted classes.

  int64_t classes() const { return counts.shape[0]; }
  double Count(int64_t actual, int64_t predicted) const {
    return counts[actual * classes() + predicted];
  }
  // NaN where no row is predicted as the class, or belongs to it.
  double Precision(int64_t label) const;
  double Recall(int64_t label) const;
};

// Passes over rows of weight 0. Returns the accuracy.
double AddConfusion(std::string_view source, int64_t classes, std::span<const int32_t> predicted,
                    std::span<const double> actual, std::span<const double> weights, Annex& annex);

// The same for the observed rows, which count by their own weights and never by class.
double AddTrainingConfusion(const Spec& spec, const Dataset& dataset,
                            const Observations& observations, std::span<const int32_t> predicted,
                            Annex& annex);

// Those in the annex that have this many classes.
std::vector<Confusion> Confusions(const Annex& annex, int64_t classes);

}  // namespace nadir
