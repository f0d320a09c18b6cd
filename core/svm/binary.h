// What the SVM family asks of its two-class solvers, in core/margin (linear) and core/kernel.
//
//   minimise  penalty(w) + C sum_i weights_i loss(signs_i (w.phi(a_i) + c))
//
// The penalty is |w|^2/2 or |w|_1, and the loss is max(0, 1 - z) or its square. C is 1 / lambda. A
// hard margin is lambda 0: the penalty alone, subject to every z >= 1.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/algorithms/algorithm.h"
#include "core/encoding/features.h"

namespace nadir {

// u.v, exp(-gamma |u - v|^2) or (gamma u.v + coef0)^degree.
struct Kernel {
  enum Kind { kLinear, kRbf, kPolynomial };
  Kind kind = kLinear;
  double gamma = 1;
  int degree = 3;
  double coef0 = 0;
};

struct SvmSettings {
  Kernel kernel;
  bool has_intercept = true;
  bool is_squared = false;
  bool is_l1 = false;      // Only with the linear kernel.
  double cache_bytes = 0;  // For kernel rows, among all the problems that are alive at once.
  int side_by_side = 1;    // The most problems that are alive at once.
};

// One class against another, on some of the prepared rows.
struct TwoClasses {
  Indices rows;    // Rising. All of them if it is as long as the matrix.
  Vector signs;    // +1 or -1 for each of `rows`. Both occur, except in an online batch.
  Vector weights;  // Above 0, for each of `rows`.
};

// A Point of a linear problem has w in the variables [0, p), c in the variable p, and in `dual`
// alpha >= 0 for each of the problem's rows, or nothing where w and c determine the bound.
// A Point of a kernel problem of n rows has alpha_i signs_i in the variables [0, n), by position in
// `rows`, and c in the variable n. Neither uses `parts`. For one thread at a time.
class BinaryProblem {
 public:
  virtual ~BinaryProblem() = default;

  // The catalogue's algorithm that "auto" stands for, on a path that ends at this lambda.
  virtual std::string_view Fastest(double lambda) const = 0;
  // `name` fits the spec and is not "auto". The start is finite and in range, but may be empty,
  // lack its dual, or be infeasible, having come from another C or other rows. Begin is called for
  // each C in turn, rising, and goes on from the last. The algorithm keeps a view of this problem.
  virtual std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, const Start& start) = 0;
  // In double precision, for exactly this point, its c included. `verify` calls it on a fresh
  // problem with any finite point that is in range, and must find the gap that the solve found.
  // It does not throw Interrupted. Overlapping classes at lambda 0 give Optimum::kInfeasible.
  virtual Certificate Certify(const Point& point, double lambda) = 0;
  // w.phi(a_i) + c for each of the problem's rows, with the right sign at least. It follows Certify
  // of the same point as a rule, and should then cost next to nothing.
  virtual Vector Scores(const Point& point) = 0;
};

// What the classes, Cs and folds of one matrix share: packed rows, norms, a kernel cache.
class PreparedRows {
 public:
  virtual ~PreparedRows() = default;
  // For any thread: problems are solved side by side inside ForEachPart, where PartsFor gives 1.
  // The problem keeps a view of this object.
  virtual std::unique_ptr<BinaryProblem> Pose(TwoClasses classes) const = 0;
};

// Keeps a view of `features`: a DenseMatrix by rows or a SparseMatrix, of floats or doubles, all
// finite, and standardised already if the user asked. It may have no columns.
std::unique_ptr<PreparedRows> PrepareRows(const Features& features, const SvmSettings& settings);

// The most bytes that those and their problems take, besides a matrix of this size.
double SolverBytes(double rows, double columns, double entries, const SvmSettings& settings);

// These rows of such a matrix, in the order given, as a matrix of the same kind and precision.
Features PickRows(const Features& features, IndexSpan rows);

}  // namespace nadir
