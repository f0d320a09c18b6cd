// From the scores of the two-class models to those of the classes: the one score of two classes, a
// score for each class against the rest, or each class's votes.
#pragma once

#include "core/svm/fits.h"

namespace nadir::svm {

class Tally {
 public:
  Tally(const Duels& duels, Index rows);

  // A score that is not finite makes the row's first class score NaN.
  void Add(Index duel, std::span<const double> scores, Index first_row = 0);
  // A column for each class, or just one.
  std::vector<double> Finish() && { return std::move(scores_); }

 private:
  Duels duels_;
  Index rows_;
  std::vector<double> scores_;
};

// Support vectors, with the number that each had among the training rows.
struct Support {
  Features vectors;
  std::vector<double> rows;  // Rising.

  // -1 if it is not here.
  Index Find(double row) const;
};

// The class scores of `rows`. The support has all the rows that the fit uses. Interruptible.
std::vector<double> KernelDecisions(const Spec& spec, const Duels& duels, const Fit& fit,
                                    const Support& support, const Features& rows);

// Those of some rows of the training data, of any weight, under a fit that was made from it.
std::vector<double> Decisions(const Spec& spec, const Training& training, const Fit& fit,
                              IndexSpan rows);

// The training's rows of these numbers, as support vectors.
Support SupportFrom(const Training& training, std::vector<double> rows);

// The class that is predicted for each row of the dataset, as far as each model's scores on its own
// rows settle it. Otherwise -1.
std::vector<int32_t> SettledClasses(const Training& training, std::span<const Vector> scores);

}  // namespace nadir::svm
