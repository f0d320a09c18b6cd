// What a solve returns. A model is self-contained: it predicts without the training data.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types/spec.h"
#include "core/types/tensor.h"

namespace nadir {

enum class SolveStatus {
  kFailed,
  kOptimal,
  kStationary,
  kFinished,
  kLimit,
  kCancelled,
  kInfeasible,
  kUnbounded
};
enum class CertificateKind { kDualityGap, kEstimatedGap, kStationarity };

// "optimal", "duality-gap" and so on.
std::string_view Name(SolveStatus status);
std::string_view Name(CertificateKind kind);

// The outcome of a solve, small whatever the size of the model.
struct Summary {
  std::string algorithm;  // The one that ran, never "auto".
  SolveStatus status = SolveStatus::kFailed;
  double objective = 0;  // At the chosen lambda, else at the last.
  CertificateKind certificate = CertificateKind::kDualityGap;
  double gap = 0;                   // Relative, and the worst over a path.
  std::optional<double> violation;  // The relative residual of the constraints, if there are any.
  int64_t iterations = 0;
  double solve_seconds = 0;
  int64_t rows = 0;  // The rows that the fit used.
  std::vector<std::string> notes;
};

// How one column of a table becomes features: a number is one feature, and text is an indicator
// named COLUMN=LEVEL for each level.
struct ColumnEncoding {
  std::string name;
  std::vector<std::string> levels;  // Sorted. Empty for a column of numbers.
  bool drops_first_level = false;
  // The weighted training mean of the number, or of each level's indicator. It stands in for a
  // missing cell under --missing impute, and for a level that training never saw. A number has one
  // only under --missing impute. Of more than 100 levels, the mean is over the 100 commonest.
  std::vector<double> means;

  int64_t FeatureCount() const {
    return levels.empty() ? 1 : std::ssize(levels) - (drops_first_level ? 1 : 0);
  }
};

enum class InputKind { kTable, kDense, kSparse, kGenotypes };

// Everything that was learned about the input's columns.
struct Encoding {
  InputKind kind = InputKind::kTable;
  int64_t features = 0;
  std::vector<ColumnEncoding> columns;  // kTable; kDense and kSparse under --missing impute.
  int32_t first_index = 1;              // kSparse.
  std::vector<std::string> markers;     // kGenotypes, as in GenotypeMatrix.
  std::vector<std::string> alleles;
  std::vector<double> marker_means;
  std::string response;  // The response column's name.
  // The classes in the user's spelling; of two, the positive one is last. Empty for regression.
  std::vector<std::string> labels;

  std::string FeatureName(int64_t feature) const;
  // Every feature's name, in order.
  std::vector<std::string> FeatureNames() const;
};

// The model at one lambda, in the data's own units. For a problem with a C, lambda is 1 / C.
struct Fit {
  double lambda = 0;
  double objective = 0;
  double gap = 0;
  int64_t iterations = 0;
  std::vector<double> intercept;  // One for each output: the classes of a multinomial, else one.
  // The non-zero coefficients, by rising index = output * features + feature.
  std::vector<int64_t> indices;
  std::vector<double> values;
  // The dual point behind `gap`, a number for each row. Empty where the coefficients determine it.
  std::vector<double> dual;
  // Single numbers that reports show by name: "C", "margin", "rank".
  std::map<std::string, double, std::less<>> quantities;
  // The parts that are no coefficients: factors, an image, a trajectory.
  Annex annex;
};

// "lambda 0.05", or "C 10, gamma 0.1" where the fit has those quantities.
std::string PlaceOnPath(const Fit& fit);

struct CrossValidation {
  int64_t folds = 0;
  std::string measure;
  std::vector<double> mean;  // One for each fit of the path.
  std::vector<double> standard_error;
  int64_t best = 0;  // Positions in the path.
  int64_t one_standard_error = 0;
};

struct Score {
  std::string source;   // "training", "validation", "cross-validation" or "test".
  std::string measure;  // "rmse", "mae", "r2", "deviance", "accuracy", "auc", "log-loss", ...
  double value = 0;
};

struct TracePoint {
  int64_t iteration = 0;  // Counted over the whole path.
  double seconds = 0;
  double objective = 0;
  std::optional<double> gap;  // Absent between checks.
};

// A report from a running solve.
struct Progress {
  std::string stage;    // "preparing", "lambda 3/100", "fold 2/10".
  double fraction = 0;  // Of the whole solve, from 0 to 1.
  int64_t iteration = 0;
  double seconds = 0;
  std::optional<double> objective;
  std::optional<double> gap;
  std::optional<Score> score;  // On rows that are held out.
};

// Named arrays that a solve needs, besides its coefficients, to go on where it left off. They may
// come from outside: a reader checks their sizes and values, and does without those that fail.
using SolverState = std::map<std::string, std::vector<double>, std::less<>>;

struct Model {
  std::string job;  // Set by the service.
  Spec spec;        // As asked, with the defaults that depend on the data filled in.
  Summary summary;
  Encoding encoding;
  std::vector<Fit> path;  // Never empty; in the order solved, by falling lambda.
  // The fit that predictions use. Absent for an untuned path of several lambdas.
  std::optional<int64_t> chosen;
  std::optional<CrossValidation> cross_validation;
  std::vector<Score> scores;      // Of the chosen fit, else of the last.
  std::vector<TracePoint> trace;  // Every iteration with solver.full_trace, else a sample.
  SolverState state;
  Annex annex;  // What all the fits share: support vectors, ids, a blur's kernel.

  // The chosen fit, else the last.
  const Fit& MainFit() const { return chosen ? path[*chosen] : path.back(); }
};

}  // namespace nadir
