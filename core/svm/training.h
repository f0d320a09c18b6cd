// The rows that an SVM learns from: encoded, standardised if asked, and sorted into classes.
#pragma once

#include "core/svm/binary.h"
#include "core/svm/scaling.h"
#include "core/tuning/duels.h"

namespace nadir::svm {

// One-vs-one has a model for each pair.
inline constexpr int64_t kMostPairedClasses = 1000;

inline bool HasKernel(const Spec& spec) { return spec.svm.kernel.value_or("linear") != "linear"; }

// The spec's gammas, rising and distinct; by default 1 / features. Without a kernel, a 0.
std::vector<double> RisingGammas(const Spec& spec, int64_t features);

// `sharers` solves run at once, each on this many rows, and divide the kernel cache.
SvmSettings SettingsOf(const Spec& spec, double gamma, double rows = 0, double sharers = 1);

struct Training {
  // Learns from the rows of positive weight, and encodes all. The features that `earlier` knows
  // keep its scaling. It keeps a view of the observations.
  static absl::StatusOr<Training> Make(const Spec& spec, const Dataset& dataset,
                                       const Observations& observations,
                                       std::span<const double> weights, MatrixCheck check,
                                       const Model* earlier = nullptr);

  // The rows that take part in a duel, rising.
  Indices RowsOf(Duel duel) const;
  TwoClasses Pose(Duel duel) const;
  double Sign(Duel duel, Index row) const { return classes[row] == duel.positive ? 1 : -1; }
  double WeightOf(Duel duel) const;

  Encoding encoding;
  std::vector<std::string> notes;
  Features features;
  Scaling scaling;
  Duels duels;
  std::span<const double> classes;
  std::vector<double> weights;
  Indices rows;                        // Of positive weight.
  std::vector<Indices> rows_by_class;  // If the duels are pairwise.
};

// The most that gamma u.v + coef0 reaches among the rows.
double LargestBase(const Kernel& kernel, const Training& training);

// A whole dataset, ready to be solved.
struct Examples {
  std::unique_ptr<const Observations> observations;
  Training training;
  MatrixCheck check;  // What its folds need.
};

// With `known`, the rows are a new batch for that model.
absl::StatusOr<Examples> ReadExamples(const Spec& spec, const Dataset& dataset,
                                      const Model* known = nullptr,
                                      const Model* scaled_like = nullptr);

}  // namespace nadir::svm
