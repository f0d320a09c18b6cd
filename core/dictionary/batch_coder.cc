#include "core/dictionary/batch_coder.h"

#include <atomic>

#include "core/linalg/lane_math.h"
#include "core/linalg/parallel.h"

namespace nadir::dictionary {
namespace {

// A code takes about as long as this many multiply-adds.
constexpr double kCodeWork = 1e4;

Index ChunkRows(const Signals& signals) {
  constexpr Index kChunkCells = 1 << 22;
  const Index fitting = signals.IsSparse() ? kMostChunkRows : kChunkCells / signals.columns();
  return std::clamp<Index>(std::min(fitting, std::ssize(signals.used)), kLeastChunkRows,
                           kMostChunkRows);
}

}  // namespace

template <class Real>
BatchCoder<Real>::BatchCoder(const Signals& signals, Index atoms, double lambda)
    : signals_(signals),
      lambda_(lambda / signals.unit),
      by_feature_(atoms, signals.IsSparse() ? signals.columns() : 0),
      gram_(atoms),
      dense_(signals.IsSparse() ? 0 : signals.columns(), ChunkRows(signals)),
      correlations_(atoms, ChunkRows(signals)),
      codes_((atoms + 1) * capacity()),
      fits_(capacity()) {
  std::fill_n(gram_.column(0), gram_.stride() * atoms, 0);
  coders_.reserve(Processors());
  for (int thread = 0; thread < Processors(); ++thread) coders_.emplace_back(gram_);
}

template <class Real>
void BatchCoder<Real>::Use(const MatrixOf<Real>& atoms) {
  atoms_ = &atoms;
  Gemm(StridesOf(atoms).Transposed(), StridesOf(atoms), gram_.view());
  // Dependent atoms make it singular, and rounding must not make it indefinite.
  gram_.view().diagonal().array() += 16 * std::numeric_limits<Real>::epsilon();
  ForEachRange(by_feature_.cols(), static_cast<double>(by_feature_.size()), [&](Range features) {
    by_feature_.middleCols(features.begin, features.size()) =
        atoms.middleRows(features.begin, features.size()).transpose();
  });
}

template <class Real>
void BatchCoder<Real>::Correlate() {
  const Index count = std::ssize(chunk_);
  const double work = signals_.RowEntries() * static_cast<double>(count * gram_.size()) / 8;
  ForEachRange(count, work, [&](Range range) {
    const FlushSubnormals flush;
    auto products = correlations_.middleCols(range.begin, range.size());
    if (signals_.IsSparse()) {
      products.setZero();
      for (Index i = range.begin; i < range.end; ++i) {
        signals_.Read(chunk_[i], [&](Index j, double value) {
          correlations_.col(i) += static_cast<Real>(value) * by_feature_.col(j);
        });
      }
      return;
    }
    for (Index i = range.begin; i < range.end; ++i) {
      signals_.Read(chunk_[i], [row = &dense_(0, i)](Index j, double value) {
        row[j] = static_cast<Real>(value);
      });
    }
    Gemm(StridesOf(*atoms_).Transposed(), StridesOf(dense_.middleCols(range.begin, range.size())),
         products);
  });
}

template <class Real>
void BatchCoder<Real>::Code(RowList rows, double accuracy) {
  chunk_ = rows;
  Correlate();
  // Codes differ in cost, so each thread takes the next few rows when it is free.
  constexpr Index kTurn = 4;
  std::atomic<Index> next = 0;
  const Index count = std::ssize(rows);
  ForEachPart(PartsFor(kCodeWork * static_cast<double>(count)), [&](int part) {
    const FlushSubnormals flush;
    for (Index first = next.fetch_add(kTurn); first < count; first = next.fetch_add(kTurn)) {
      CheckInterrupt();
      for (Index i = first; i < std::min(first + kTurn, count); ++i) {
        const double norm = signals_.norms[rows[i]] / signals_.unit;
        fits_[i] = coders_[part].Solve(&correlations_(0, i), norm * norm, lambda_, accuracy,
                                       &codes_[i * (gram_.size() + 1)]);
      }
    }
  });
}

// Each thread owns some of the atoms, and goes through all the rows.
template <class Real>
void BatchCoder<Real>::AddTo(CodeMoments<Real>& moments, double share) const {
  const double work = (2 * signals_.RowEntries() + 200) * static_cast<double>(chunk_.size());
  ForEachRange(gram_.size(), work, [&](Range owned) {
    const FlushSubnormals flush;
    for (Index i = 0; i < std::ssize(chunk_); ++i) {
      const auto weight = static_cast<Real>(share * signals_.weights[chunk_[i]]);
      const std::span<const CodeEntry<Real>> entries = code(i);
      for (const CodeEntry<Real>& entry : entries) {
        if (entry.atom < owned.begin || entry.atom >= owned.end) continue;
        const Real factor = weight * entry.value;
        Real* sums = &moments.codes(0, entry.atom);
        for (const CodeEntry<Real>& other : entries) sums[other.atom] += factor * other.value;
        auto target = moments.rows.col(entry.atom);
        if (signals_.IsSparse()) {
          signals_.Read(chunk_[i], [&](Index j, double value) { target[j] += factor * value; });
        } else {
          target += factor * dense_.col(i);
        }
      }
    }
  });
}

template class BatchCoder<float>;
template class BatchCoder<double>;

}  // namespace nadir::dictionary
