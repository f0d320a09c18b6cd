// The codes of many rows on one dictionary, a chunk at a time. Nothing depends on the threads.
#pragma once

#include "core/dictionary/coder.h"
#include "core/dictionary/moments.h"
#include "core/dictionary/signals.h"

namespace nadir::dictionary {

// A code that is solved to kExactAccuracy in double has a relative duality gap under kExactGap.
inline constexpr double kExactGap = 1e-6;
inline constexpr double kExactAccuracy = kExactGap / 4;

inline constexpr Index kLeastChunkRows = 8;
inline constexpr Index kMostChunkRows = 512;

// Calls visit on as few nearly equal pieces as have at most `most` rows.
template <class Visit>
void ForEachPiece(RowList rows, Index most, Visit visit) {
  const Index size = std::ssize(rows);
  const Index pieces = size / most + (size % most > 0 ? 1 : 0);
  for (Index piece = 0; piece < pieces; ++piece) {
    const Index first = size * piece / pieces;
    visit(rows.subspan(first, size * (piece + 1) / pieces - first));
  }
}

// Codes, fits and moments are in the signals' unit. Use and Code are interruptible.
template <class Real>
class BatchCoder {
 public:
  BatchCoder(const Signals& signals, Index atoms, double lambda);
  BatchCoder(const BatchCoder&) = delete;
  BatchCoder& operator=(const BatchCoder&) = delete;

  Index capacity() const { return correlations_.cols(); }
  const Gram<Real>& gram() const { return gram_; }
  double lambda() const { return lambda_; }

  // Keeps a view of the atoms, and must be called again when they change.
  void Use(const MatrixOf<Real>& atoms);
  // Codes at most capacity() rows. `accuracy` is as in Coder::Solve.
  void Code(RowList rows, double accuracy);

  // The rest is about the last chunk, whose rows are at the positions i.
  RowList chunk() const { return chunk_; }
  const CodeFit& fit(Index i) const { return fits_[i]; }
  std::span<const CodeEntry<Real>> code(Index i) const {
    return {&codes_[i * (gram_.size() + 1)], static_cast<size_t>(fits_[i].size)};
  }
  // Each row counts for `share` times its weight.
  void AddTo(CodeMoments<Real>& moments, double share) const;

 private:
  void Correlate();

  const Signals& signals_;
  double lambda_;
  const MatrixOf<Real>* atoms_ = nullptr;
  MatrixOf<Real> by_feature_;  // The atoms' transpose, for sparse rows.
  Gram<Real> gram_;
  std::vector<Coder<Real>> coders_;  // One for each thread.

  RowList chunk_;
  MatrixOf<Real> dense_;  // Its rows as columns, unless they are sparse.
  MatrixOf<Real> correlations_;
  Buffer<CodeEntry<Real>> codes_;
  std::vector<CodeFit> fits_;
};

}  // namespace nadir::dictionary
