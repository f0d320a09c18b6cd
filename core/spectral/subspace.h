// The leading singular triples of a matrix that is known by its products, or that changes little
// from one call to the next. Interruptible.
#pragma once

#include <functional>
#include <random>

#include "core/spectral/svd.h"

namespace nadir {

struct MatrixOperator {
  Index rows = 0;
  Index columns = 0;
  std::function<Block(const Block&)> times;
  std::function<Block(const Block&)> transpose_times;
};

// It keeps a view of the matrix.
MatrixOperator OperatorOf(const Block& matrix);

// Drops the last columns, or adds random ones and then orthonormalises them all.
void ResizeBasis(Block& basis, Index width, std::mt19937_64& random);

// Block power iteration, which goes on from the right singular vectors that it last found.
class LeadingSubspace {
 public:
  struct Effort {
    // On |A v - s u| for each triple above the threshold, as a share of the threshold.
    double tolerance = 1e-3;
    int most_steps = 20;
    Index most_rank = std::numeric_limits<Index>::max();
  };

  explicit LeadingSubspace(uint64_t seed = 0) : random_(seed) {}

  // Independent columns near the leading right singular vectors, the most important first.
  void StartFrom(Block right_vectors) { basis_ = std::move(right_vectors); }
  Index width() const { return basis_.cols(); }

  // One step, of two products with `width` vectors, or as many as the matrix's shape allows. It
  // gives the SVD of Q Q'A for an orthonormal Q, so no value is above the true one.
  Svd Refine(const MatrixOperator& matrix, Index width);

  // ThresholdSingularValues, as far as `effort` allows. It finds the rank itself.
  Svd Threshold(const MatrixOperator& matrix, double threshold, const Effort& effort);
  // Whether that last met its tolerance, at a rank below the most allowed.
  bool HasConverged() const { return has_converged_; }

 private:
  void Resize(const MatrixOperator& matrix, Index width);
  // From the products with the basis.
  Svd Finish(const MatrixOperator& matrix, Block images);

  std::mt19937_64 random_;
  Block basis_;
  bool has_converged_ = false;
};

// Thresholds a sequence of dense matrices: partially while their rank is low enough for that to
// pay, and else exactly.
class Thresholder {
 public:
  // `tolerance` is that of LeadingSubspace::Effort.
  Svd operator()(const Block& matrix, double threshold, double tolerance);

 private:
  LeadingSubspace subspace_;
  int exact_calls_left_ = 0;
};

}  // namespace nadir
