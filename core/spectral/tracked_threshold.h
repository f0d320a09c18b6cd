// Singular-value thresholding inside an iteration that revises its matrix Z entry by entry, from
// the last result L. A step reads Z once: each panel of columns, while in the cache, gets its part
// of L, is revised, and adds to one step of block power iteration. So L is exact only as Z settles.
//
// With V near the leading left singular vectors, Q = Z'V, Q'Q = W diag(s)^2 W' and P = Q W / s,
// L = Z P diag(1 - threshold / s)_+ P', and Z P gives the next V.
//
// At a high rank V is square, and L = V f(Q'Q) Q' with f(x) = (1 - threshold / sqrt(x))_+. While V
// keeps Q'Q nearly diagonal, the first-order expansion of f spares the eigendecomposition.
#pragma once

#include <absl/functional/function_ref.h>

#include <random>

#include "core/linalg/parallel.h"
#include "core/spectral/svd.h"

namespace nadir {

// Z has no more rows than columns. It and the large products are in the precision T.
template <class T>
class TrackedThreshold {
 public:
  // Gets those columns of L. The calls of one `part`, which is below Processors(), come in order.
  using Visit = absl::FunctionRef<void(int part, Range columns, const T* low_rank)>;

  TrackedThreshold(const Svd& start, uint64_t seed);

  void ForEachPanel(Visit visit) const;
  // `revise` overwrites its columns of `matrix`. An interrupted step leaves L as it was.
  void Step(const MatrixOf<T>& matrix, double threshold, Visit revise);

  // If L is from the expansion, these find it again without. svd() needs that.
  bool IsExpanded() const { return expansions_ > 0; }
  void Sharpen();
  Svd svd() const;

  // Those of L, as the last step estimated them.
  const Vector& singular_values() const { return values_; }
  // Whether the last step's vectors were too few to show the rank.
  bool IsCramped() const { return is_cramped_; }

 private:
  int Parts() const;
  // Whether an eigendecomposition of the full size would take much of a step.
  bool IsSquarish() const;
  Index WidthFor(Index wanted) const;
  Index WidthAround(Index rank) const;
  // These set L from Q'Q and Z Q. The first may decline.
  bool Expand(const Block& gram, double threshold);
  void Decompose(Block gram, const Block& images, double threshold);

  std::mt19937_64 random_;
  Block basis_;  // V
  // L = weights_ coordinates_' and, unless expanded, left_ (coordinates_ mixing_)'.
  Block left_;
  Block mixing_;
  MatrixOf<T> weights_;
  MatrixOf<T> coordinates_;  // Q
  MatrixOf<T> next_coordinates_;
  Vector values_;
  Index last_width_ = std::numeric_limits<Index>::max();  // The vectors beyond it are random.
  bool is_cramped_ = true;
  bool is_left_orthogonal_ = false;
  int expansions_ = 0;  // In a row. Those of the last:
  Block gram_;
  double threshold_ = 0;
};

}  // namespace nadir
