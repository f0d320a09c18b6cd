// The covariance B of the background's error, by its root L = diag(sigmas) R with L L' = B.
#pragma once

#include <optional>

#include "core/assimilation/correlation.h"
#include "core/types/spec.h"

namespace nadir::assimilation {

class Covariance {
 public:
  // Makes the checks that need no factor.
  static absl::StatusOr<Covariance> Of(const AssimilationOptions& options, const Annex& annex,
                                       Grid grid);

  // Until this has returned, a given matrix counts as its diagonal. Interruptible.
  absl::Status Factor(std::vector<std::string>& notes);

  Vector RootTimes(Vector v) const;
  Vector RootTransposeTimes(const Vector& x) const;
  // The v with L v = x, but for the variables whose variance is 0.
  Vector SolveRoot(const Vector& x) const;

 private:
  Vector sigmas_;
  std::optional<Attachment> matrix_;       // Unless it is diagonal.
  std::unique_ptr<CorrelationRoot> root_;  // Null for no correlation.
};

}  // namespace nadir::assimilation
