// What training minimises, in scaled units: the weighted mean loss of the training rows, and a
// penalty on the weights but not on the biases.
//
// The targets are the classes, else the response, else the features themselves. Classes are scored
// by cross-entropy, and numbers by squared error. The last layer is linear.
#pragma once

#include <functional>

#include "core/forms/forms.h"
#include "core/network/examples.h"
#include "core/network/passes.h"

namespace nadir::network {

// Gets a row's sums of the last layer, on any thread. May be null.
using OutputSink = std::function<void(int32_t row, const float* sums)>;

// Weighted means over some rows.
struct Evaluation {
  double loss = 0;
  double accuracy = 0;  // Of classes.
};

// Keeps a view of the examples, and its forms keep one of it. It does not use the perceptron's
// weights. Every pass is interruptible, and its bits do not depend on the number of threads.
class Objective final : public Forms {
 public:
  Objective(const Examples& examples, const Perceptron& perceptron);

  Index size() const override { return architecture_.size(); }
  std::shared_ptr<BlockSum> Blocks() const override;
  std::shared_ptr<SmoothForm> Smooth() const override;

  const Examples& examples() const { return examples_; }
  bool HasClasses() const { return !examples_.encoding.labels.empty(); }
  // Turns a squared error into the targets' own units; 1 for cross-entropy.
  double unit() const { return unit_; }
  // The multiply-adds of one row's gradient.
  double Work() const { return 3 * ForwardWork(architecture_.layers(), inputs_); }

  Term Penalty(double lambda) const;
  double PenaltyValue(const float* x, double lambda) const;

  Evaluation Evaluate(const float* x, TermSpan rows, const OutputSink& sink = nullptr) const;
  // The objective on these rows. `gradient` gets its subgradient of least norm.
  double Value(const float* x, TermSpan rows, double lambda, Vector& gradient,
               const OutputSink& sink = nullptr) const;

 private:
  class Gradient;
  class Sum;

  // Of row `position` of the batch that has just gone up. It sets that row's slopes.
  double RowLoss(Passes& passes, Index position, int32_t row, float share) const;
  // The rows' weights over their sum, and 0 for the others.
  Array SharesOf(TermSpan rows) const;

  const Examples& examples_;
  Architecture architecture_;
  ScaledRows inputs_;
  Features response_;
  std::optional<ScaledRows> targets_;  // Absent for classes.
  double unit_ = 1;
  Array training_shares_;
};

}  // namespace nadir::network
