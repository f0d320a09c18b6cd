// The memory of a linear model's solve.
#include <algorithm>
#include <cmath>

#include "core/encoding/data_shape.h"
#include "core/linear/family.h"
#include "core/linear/path.h"
#include "core/tuning/cross_validation.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

double Lambdas(const Spec& spec) {
  return PenaltyName(spec) == "none" ? 1 : static_cast<double>(CountLambdas(spec, kDefaultLambdas));
}

double Outputs(const Spec& spec, const Dataset& dataset) {
  if (ResponseOf(spec) != ResponseKind::kManyClasses) return 1;
  const double classes = DistinctValues(dataset.Find(spec.data.target.value_or(dataset.response)));
  // More than this is no set of classes, and validation says so better than a lack of memory.
  return classes > 10'000 ? 1 : classes;
}

bool Selects(const Spec& spec) { return PenaltyName(spec) != "none" && PenaltyName(spec) != "l2"; }

// The fits that a model keeps. Under an L1 penalty the non-zeros rise to about one for each row.
double ModelBytes(const Spec& spec, const DataShape& shape, double outputs) {
  const double kept = Selects(spec) ? std::min(shape.features, shape.rows) / 2 : shape.features;
  return 16 * Lambdas(spec) * outputs * kept;
}

// Gram matrices and their factors.
double SquareBytes(const Spec& spec, const DataShape& shape, double outputs) {
  const std::string name = spec.solver.algorithm.value_or("auto");
  if (name.ends_with("admm") || name == "alternating-linearization") {
    // The Gram matrix of the shorter side, its shifted copy, a new factor, and the cached ones.
    const double side = std::min(shape.rows, shape.features);
    const double square = side * side;
    if (shape.sparse && (side > 12'000 || square > 100 * shape.entries)) return 0;  // It iterates.
    return 24 * square + 8 * std::min(32 * square, 16e6);
  }
  const bool direct = name == "direct";
  if (direct || PenaltyName(spec) == "none") {
    // The whole problem is factored, unless it is sparse and large.
    const double side = outputs * std::min(shape.rows, shape.features);
    const bool is_system = spec.problem == "linear-system";
    if (is_system && shape.sparse && !direct && side > 12'000) return 0;
    // Sparse recovery also solves lassos, on working sets of up to twice the rows.
    const bool by_lassos = !is_system && FindProblem(spec.problem)->family == Family::kRecovery;
    const double working = by_lassos ? std::min({2 * shape.rows, shape.features, 4096.0}) : 0;
    return 28 * std::pow(shape.sparse ? std::min(side, direct ? 12'000.0 : 5'000.0) : side, 2) +
           24 * working * working;
  }
  // A working set is up to twice the non-zeros, and a large one is swept rather than factored.
  const double side = outputs * std::min((Selects(spec) ? 2 : 1) * shape.rows, shape.features);
  return 16 * std::min({side * side, 4096.0 * 4096, shape.entries * (shape.sparse ? 1 : 4)});
}

// The work space of one path.
double WorkBytes(const Spec& spec, const DataShape& shape, double outputs) {
  // A large differentiable fit takes L-BFGS steps, on a single-precision copy of dense data.
  const bool streams =
      !Selects(spec) &&
      (shape.sparse || (spec.problem != "least-squares" && spec.problem != "ridge"));
  const auto history = static_cast<double>(
      spec.solver.algorithm == "lbfgs" || streams ? spec.method.history.value_or(10) : 0);
  const double vectors = outputs * (150 * shape.rows + (100 + 16 * history) * shape.features);
  // Penalised fits sweep a single-precision copy of the working set's columns.
  const double most_swept = PenaltyName(spec) == "none" ? 0 : 4 * shape.rows * shape.rows;
  const double swept =
      shape.packed ? 0 : 4 * std::min(shape.entries, streams ? shape.entries : most_swept);
  // A stochastic algorithm may copy the entries into rows, and keeps its own record of each
  // variable.
  const bool by_rows = Applies(*FindOption("epochs"), spec.solver.algorithm.value_or("auto"));
  const double stochastic =
      by_rows ? (shape.sparse ? 12 * shape.entries : shape.data_bytes + shape.copy_bytes) +
                    200 * outputs * shape.features
              : 0;
  return shape.copy_bytes + stochastic + vectors + swept + SquareBytes(spec, shape, outputs);
}

}  // namespace

double LinearFamily::CountFits(const Spec& spec) const { return Lambdas(spec); }

double LinearFamily::SolveBytes(const Spec& spec, const Dataset& dataset, int threads) const {
  const DataShape shape = ShapeOf(spec.data, dataset);
  const double outputs = Outputs(spec, dataset);
  // Each thread solves a fold of its own, while the main fit stays.
  const double folds = std::min(FoldCount(spec, dataset), static_cast<double>(threads));
  const double held_out_scores = 16 * std::min(shape.rows * outputs * Lambdas(spec), 2e6);
  return (1 + folds) * WorkBytes(spec, shape, outputs) + folds * held_out_scores +
         ModelBytes(spec, shape, outputs);
}

}  // namespace nadir
