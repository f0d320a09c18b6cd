// From a dataset to the matrix S: the rows' correlation or covariance, or the input itself.
#pragma once

#include "core/design/design.h"
#include "core/graphical/component.h"

namespace nadir::graphical {

// Which of the rows and columns count, and their moments. It costs one pass.
class Rows {
 public:
  // `weights` are those of `observations`, or with a fold's set to 0.
  static absl::StatusOr<std::unique_ptr<Rows>> Make(const Spec& spec, const Dataset& dataset,
                                                    const Observations& observations,
                                                    std::span<const double> weights);

  const EncodedData& encoded() const { return encoded_; }
  Index count() const { return (weights_.array() > 0).count(); }
  // A variable of the problem is a column over its scale.
  Array Scales() const { return design_.scales().head(design_.ones()); }
  bool IsConstant(Index j) const { return design_.IsConstant(j); }

  // The weighted mean of the rows' outer products, about the means and in the scales of those that
  // count. A constant column gets zeros. Interruptible.
  Block Moments(std::span<const double> weights) const;
  // The diagonal of S. With standardisation it is 1, for a constant column too.
  Array Variances(const Spec& spec) const;
  // Interruptible.
  Problem MakeProblem(const Spec& spec) const;

 private:
  Rows(const Spec& spec, EncodedData encoded, std::span<const double> weights);

  EncodedData encoded_;
  Vector weights_;
  Design design_;
};

// A covariance matrix as the input.
struct GivenCovariance {
  Problem problem;  // Its slack is what the digits that it was saved with allow.
  Array variances;
  Encoding encoding;
};

// Refuses a matrix that is not square, or not symmetric beyond the rounding of its digits.
absl::StatusOr<GivenCovariance> ReadCovariance(const Spec& spec, const Dataset& dataset);
// Completes that problem, or refuses it, by a factorisation. Interruptible, which spoils it.
absl::Status CheckSemidefinite(Problem& problem, std::vector<std::string>& notes);

// Refuses observations that are plainly a covariance matrix, which other programs take by default.
absl::Status CheckIsNoCovariance(const Spec& spec, const Dataset& dataset);

absl::Status CheckVariableCount(int64_t variables);

}  // namespace nadir::graphical
