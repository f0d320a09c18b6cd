#include "core/direct/pseudo_inverse.h"

namespace nadir {

Block PseudoInverse::Shorten(const Block& x) {
  if (is_wide_) return SolveWide(space_.matrix().Correlate(x)).x;
  return x - NullPart(x);
}

Solution PseudoInverse::SolveTall(const Block& b) {
  Solution solution = space_.Fit(b);
  solution.x -= NullPart(solution.x);
  return solution;
}

Solution PseudoInverse::SolveWide(const Block& b) {
  Block residual = NullPart(b);
  return {space_.Reach(b - residual), std::move(residual)};
}

Block PseudoInverse::NullPart(const Block& vectors) {
  const Block& null_vectors = space_.null_vectors();
  if (null_vectors.cols() == 0) return Block::Zero(vectors.rows(), vectors.cols());
  if (!null_space_) {
    const Vector weights = Vector::Ones(null_vectors.rows());
    null_design_ = std::make_unique<Design>(MakeStorage(null_vectors), weights, Standardization());
    null_space_.emplace(WeightedMatrix(*null_design_, Consecutive(null_vectors.cols()), weights));
  }
  return null_space_->matrix().Multiply(null_space_->Fit(vectors).x);
}

}  // namespace nadir
