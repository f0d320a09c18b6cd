// The kernel matrix of some rows, computed as it is asked for, with a cache of its columns.
#pragma once

#include "core/kernel/patches.h"
#include "core/linalg/gemm.h"

namespace nadir::kernel {

// Indices are positions among its rows. After Interrupted, it may only be destroyed.
template <class Real>
class KernelMatrix {
 public:
  // The cache lives in `memory`, which it touches only as it fills.
  KernelMatrix(const Coding& coding, const Features& features, Indices rows,
               std::span<Real> memory);

  // The matrix of some of the rows, which starts with what this one has cached of it.
  KernelMatrix Part(IndexSpan rows, std::span<Real> memory);
  // Writes K[set, set] to the corner of `block`.
  void ReadBlock(IndexSpan set, MatrixOf<Real>& block);
  // K[:, columns] coefficients, summed in double precision.
  Vector Combine(IndexSpan columns, const Vector& coefficients);

  Index slots() const { return std::ssize(column_in_); }
  // The work since the last call.
  double TakeCycles() { return std::exchange(cycles_, 0); }

 private:
  static constexpr Index kNone = -1;

  Real* Column(Index j) const { return memory_.data() + slot_of_[j] * targets_->padded_size(); }
  bool IsCached(Index j) const { return slot_of_[j] != kNone; }
  std::unique_ptr<Panels<Real>> Pack(IndexSpan positions) const;
  // Gives slots to as many of the columns as it can: the least recently used, but none of this
  // turn.
  void Admit(IndexSpan columns);
  void Compute(IndexSpan columns, const Vector& coefficients, Vector& sums);

  std::unique_ptr<Panels<Real>> targets_;
  std::span<Real> memory_;
  Indices slot_of_;
  Indices column_in_;
  Indices last_use_;  // Each slot's turn.
  Index turn_ = 0;
  double entry_cycles_;
  double cycles_ = 0;
};

}  // namespace nadir::kernel
