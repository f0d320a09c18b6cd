// The kernel matrix of two sets of rows, a patch at a time, each used while in the first cache.
#pragma once

#include "core/kernel/panels.h"

namespace nadir::kernel {

// values[j * kSide + i] = K(source + j, target + i), for j < count and i < kSide.
template <class Real>
struct Patch {
  int part;  // The thread, which alone gets these targets.
  Index target;
  Index source;
  Index count;
  const Real* values;

  // sums[i] += sum_j coefficients[j] K(source + j, target + i), in double precision.
  void AddTo(const double* coefficients, double* sums) const {
    constexpr Index kLanes = simd::kLanes<double>;
    constexpr Index kPacks = kSide / kLanes;
    simd::Pack<double> packs[kPacks] = {};
    for (Index j = 0; j < count; ++j) {
      for (Index k = 0; k < kPacks; ++k)
        packs[k] += Widen(values + j * kSide + k * kLanes) * coefficients[j];
    }
    for (Index k = 0; k < kPacks; ++k)
      simd::Store(simd::Load<double>(sums + k * kLanes) + packs[k], sums + k * kLanes);
  }

  // Writes its first `height` targets to their places in a symmetric matrix, and with `mirrors` to
  // those across the diagonal too.
  void CopyTo(Real* matrix, Index stride, Index height, bool mirrors) const {
    for (Index j = 0; j < count; ++j)
      std::copy_n(values + j * kSide, height, matrix + (source + j) * stride + target);
    for (Index i = 0; i < height && mirrors && source != target; ++i) {
      Real* __restrict line = matrix + (target + i) * stride + source;
      for (Index j = 0; j < count; ++j) line[j] = values[j * kSide + i];
    }
  }

 private:
  static simd::Pack<double> Widen(const Real* from) {
#if defined(__AVX512F__)
    // g++ 12 would convert each half apart.
    if constexpr (std::is_same_v<Real, float>)
      return _mm512_maskz_cvtps_pd(0xff, _mm256_loadu_ps(from));
#endif
    return simd::Load<double>(from);
  }
};

// Visits the patches on the threads that pay off, at most Processors(). Interruptible.
template <class Real>
void ForEachPatch(const Panels<Real>& targets, const Panels<Real>& sources, Pairs pairs,
                  std::type_identity_t<absl::FunctionRef<void(const Patch<Real>&)>> visit);

// To read an entry of a Table.
inline constexpr double kTableCycles = 3;

// Roughly the processor cycles that one entry takes. Choices rest on it and never on a clock, so
// that a solve repeats.
template <class Real>
double EntryCycles(const Coding& coding) {
  if (coding.table) return kTableCycles;
  const bool has_integers = coding.UsesIntegers(std::is_same_v<Real, float>);
  const double width = sizeof(Real) / 4.0;
  const double product = coding.is_sparse ? 3 * width : has_integers ? 0.5 : width;
  return (product * coding.mean_depth + 24 * width) / 32;
}

}  // namespace nadir::kernel
