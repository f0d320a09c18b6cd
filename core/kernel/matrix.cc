#include "core/kernel/matrix.h"

#include <algorithm>

#include "core/linalg/interrupt.h"
#include "core/linalg/lines.h"
#include "core/linalg/share_out.h"

namespace nadir::kernel {
namespace {

// For an entry that is read from memory in a run, and for one that is picked out.
constexpr double kStreamCycles = 0.25;  // A byte.
constexpr double kPickCycles = 6;
// A cache that is no larger than this stays in the processor's own.
constexpr double kNearBytes = 16 << 20;
constexpr Index kColumnsBetweenChecks = 512;

}  // namespace

template <class Real>
KernelMatrix<Real>::KernelMatrix(const Coding& coding, const Features& features, Indices rows,
                                 std::span<Real> memory)
    : targets_(Panels<Real>::Of(coding, features, std::move(rows))),
      memory_(memory),
      slot_of_(targets_->size(), kNone),
      entry_cycles_(EntryCycles<Real>(coding)) {
  const Index size = targets_->size();
  // Few columns are multiplied faster than their results are written and read again.
  const bool pays = entry_cycles_ > 2.5 * kStreamCycles * sizeof(Real) ||
                    static_cast<double>(size * size) * sizeof(Real) <= kNearBytes;
  column_in_.assign(pays ? std::min(size, std::ssize(memory) / targets_->padded_size()) : 0, kNone);
  last_use_.assign(column_in_.size(), -1);
}

template <class Real>
KernelMatrix<Real> KernelMatrix<Real>::Part(IndexSpan rows, std::span<Real> memory) {
  KernelMatrix part(targets_->coding(), targets_->features(), Pick(targets_->rows(), rows), memory);
  Indices known;
  for (Index k = 0; k < std::ssize(rows) && known.size() < part.column_in_.size(); ++k) {
    if (IsCached(rows[k])) known.push_back(k);
  }
  part.Admit(known);
  const double cycles = static_cast<double>(known.size() * targets_->size()) * kStreamCycles * 4;
  ShareOut(std::ssize(known), PartsFor(cycles), [&](int, Index s) {
    CheckInterrupt();
    const Real* from = Column(rows[known[s]]);
    Real* to = part.Column(known[s]);
    for (const Index i : rows) *to++ = from[i];
  });
  cycles_ += cycles;
  return part;
}

template <class Real>
void KernelMatrix<Real>::ReadBlock(IndexSpan set, MatrixOf<Real>& block) {
  const Index size = std::ssize(set);
  // Positions in the set: first those that are computed, then those that are picked out.
  Indices order = Consecutive(size);
  const auto is_computed = [&](Index k) {
    return !IsCached(set[k]) || entry_cycles_ < kPickCycles;
  };
  const Index computed =
      std::stable_partition(order.begin(), order.end(), is_computed) - order.begin();
  const double pick_cycles = kPickCycles * static_cast<double>((size - computed) * size);
  ForEachRange(size - computed, pick_cycles, [&](Range range) {
    for (Index s = computed + range.begin; s < computed + range.end; ++s) {
      const Real* from = Column(set[order[s]]);
      for (Index k = 0; k < size; ++k) block(k, order[s]) = from[set[k]];
    }
  });
  cycles_ += pick_cycles + entry_cycles_ * static_cast<double>(computed * computed);
  if (computed == 0) return;
  Indices columns(computed);
  for (Index s = 0; s < computed; ++s) {
    columns[s] = set[order[s]];
    for (Index t = computed; t < size; ++t) block(order[t], order[s]) = block(order[s], order[t]);
  }
  const auto packed = Pack(columns);
  const bool mirrors = entry_cycles_ > kPickCycles;
  ForEachPatch(*packed, *packed, {.is_lower = mirrors}, [&](const Patch<Real>& patch) {
    const Index height = packed->Count(patch.target / kSide);
    if (computed == size) return patch.CopyTo(block.data(), block.rows(), height, mirrors);
    const Index* rows = &order[patch.target];
    for (Index j = 0; j < patch.count; ++j) {
      const Index column = order[patch.source + j];
      const Real* values = patch.values + j * kSide;
      for (Index i = 0; i < height; ++i) block(rows[i], column) = values[i];
      for (Index i = 0; i < height && mirrors; ++i) block(column, rows[i]) = values[i];
    }
  });
}

template <class Real>
Vector KernelMatrix<Real>::Combine(IndexSpan columns, const Vector& coefficients) {
  ++turn_;
  std::vector<const Real*> lines;
  std::vector<double> known, fresh;
  Indices missing;
  for (Index k = 0; k < coefficients.size(); ++k) {
    const Index j = columns[k];
    (IsCached(j) ? known : fresh).push_back(coefficients[k]);
    if (IsCached(j)) {
      lines.push_back(Column(j));
      last_use_[slot_of_[j]] = turn_;
    } else {
      missing.push_back(j);
    }
  }
  const Index size = targets_->size();
  Vector sums = Vector::Zero(targets_->padded_size());
  for (Index first = 0; first < std::ssize(lines); first += kColumnsBetweenChecks) {
    CheckInterrupt();
    const Index count = std::min(kColumnsBetweenChecks, std::ssize(lines) - first);
    AddCombinations(Lines<Real>(lines).subspan(first, count), 0,
                    AsVector(known).segment(first, count), sums.head(size));
  }
  if (!missing.empty()) Compute(missing, AsVector(fresh), sums);
  cycles_ += static_cast<double>(size) * (entry_cycles_ * static_cast<double>(missing.size()) +
                                          kStreamCycles * sizeof(Real) * lines.size());
  return sums.head(size);
}

template <class Real>
void KernelMatrix<Real>::Compute(IndexSpan columns, const Vector& coefficients, Vector& sums) {
  Admit(columns);
  ForEachPatch(*targets_, *Pack(columns), {}, [&](const Patch<Real>& patch) {
    patch.AddTo(&coefficients[patch.source], &sums[patch.target]);
    for (Index j = 0; j < patch.count && IsCached(columns[patch.source + j]); ++j) {
      Real* to = Column(columns[patch.source + j]) + patch.target;
      for (Index i = 0; i < kSide; i += simd::kLanes<Real>) {
        simd::Store(simd::Load<Real>(patch.values + j * kSide + i), to + i);
        __builtin_prefetch(to + kSide + i, 1, 2);
      }
    }
  });
}

template <class Real>
void KernelMatrix<Real>::Admit(IndexSpan columns) {
  Indices slots = Consecutive(this->slots());
  const Index count = std::min(std::ssize(columns), std::ssize(slots));
  std::partial_sort(slots.begin(), slots.begin() + count, slots.end(), [&](Index a, Index b) {
    return std::pair(last_use_[a], a) < std::pair(last_use_[b], b);
  });
  for (Index k = 0; k < count && last_use_[slots[k]] < turn_; ++k) {
    const Index slot = slots[k];
    if (column_in_[slot] != kNone) slot_of_[column_in_[slot]] = kNone;
    column_in_[slot] = columns[k];
    slot_of_[columns[k]] = slot;
    last_use_[slot] = turn_;
  }
}

template <class Real>
std::unique_ptr<Panels<Real>> KernelMatrix<Real>::Pack(IndexSpan positions) const {
  return Panels<Real>::Of(targets_->coding(), targets_->features(),
                          Pick(targets_->rows(), positions));
}

template class KernelMatrix<float>;
template class KernelMatrix<double>;

}  // namespace nadir::kernel
