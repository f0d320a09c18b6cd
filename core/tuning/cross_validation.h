// Choosing among candidates, such as the lambdas of a path, by K-fold cross-validation.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/encoding/observations.h"
#include "core/types/model.h"

namespace nadir {

// What the spec's problem tunes: "lambda" or "C".
std::string_view TunedName(const Spec& spec);

// The spec's values of C, rising and distinct; 1 if it gives none. A fit has the lambda 1 / C, and
// the quantity "C".
std::vector<double> RisingCosts(const Spec& spec);

// The spec's lambdas, falling and distinct or, if it gives none, a geometric path down from
// `largest`. linear.path and linear.lambda_min_ratio take the place of `count` and `ratio`.
std::vector<double> LambdaPath(const Spec& spec, double largest, int64_t count, double ratio);
// The most lambdas on that path.
int64_t CountLambdas(const Spec& spec, int64_t count);

struct Folds {
  int64_t count = 0;            // 0 when the spec asks for no cross-validation.
  std::vector<int32_t> of_row;  // -1 for a row of weight 0.
  std::vector<std::string> notes;
};

// Seeded and stratified by class, or by tuning.cv_group, or as tuning.cv_folds gives them. Refuses
// folds that would leave a training set without one of the classes.
absl::StatusOr<Folds> AssignFolds(const Spec& spec, const Dataset& dataset,
                                  const Observations& observations);

// The rows that one fold holds out, and the measure of a candidate on them.
class HeldOut {
 public:
  HeldOut(const Spec& spec, const Observations& observations, const Folds& folds, int64_t fold);

  std::span<const int64_t> rows() const { return rows_; }
  double total_weight() const { return total_weight_; }
  // The observations' weights, with 0 for the rows held out.
  std::vector<double> TrainingWeights() const;
  // tuning.cv_measure. `scores` holds a column of rows().size() entries for each output.
  double Measure(std::span<const double> scores) const;

 private:
  const Spec& spec_;
  const Observations& observations_;
  std::vector<int64_t> rows_;
  std::vector<double> response_;
  std::vector<double> weights_;
  double total_weight_ = 0;
};

struct FoldResult {
  double weight = 0;             // HeldOut::total_weight().
  std::vector<double> measures;  // One for each candidate.
};

// The curve with its standard errors, over the candidates that every fold reached. Candidates go
// from the most to the least regularised.
CrossValidation Summarize(const Spec& spec, std::span<const FoldResult> folds);

// The candidate that tuning.cv_rule picks.
int64_t ChosenCandidate(const Spec& spec, const CrossValidation& curve);

}  // namespace nadir
