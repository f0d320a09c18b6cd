// Functions of a whole vector register, and the mode that keeps its arithmetic fast.
#pragma once

#if defined(__SSE__)
#include <immintrin.h>
#endif

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "core/linalg/simd.h"

namespace nadir::simd {

// 1 / sqrt(max(x, least)), to a few units of the last place, or if Rough to 14 bits or more.
template <class Real, bool Rough = false>
Pack<Real> InverseRoot(Pack<Real> x, Real least) {
  [[maybe_unused]] const auto refine = [&](Pack<Real> root) {
    return root * (Real{1.5} - Real{0.5} * x * root * root);
  };
#if defined(__AVX512F__)
  if constexpr (sizeof(Real) == 4) {
    x = _mm512_maskz_max_ps(0xffff, x, _mm512_set1_ps(least));
    const Pack<Real> root = _mm512_maskz_rsqrt14_ps(0xffff, x);
    return Rough ? root : refine(root);
  } else {
    x = _mm512_maskz_max_pd(0xff, x, _mm512_set1_pd(least));
    return refine(refine(_mm512_maskz_rsqrt14_pd(0xff, x)));
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(Real) == 4)
    return refine(_mm256_rsqrt_ps(x = _mm256_max_ps(x, _mm256_set1_ps(least))));
#endif
  for (int lane = 0; lane < kLanes<Real>; ++lane)
    x[lane] = 1 / std::sqrt(x[lane] > least ? x[lane] : least);
  return x;
}

// 2^exponent, to a few units of rounding, but never so small that later products are denormal.
template <class Real>
[[gnu::always_inline]] inline Pack<Real> Exp2(Pack<Real> exponent) {
  constexpr bool kSingle = std::is_same_v<Real, float>;
  using Lanes = Pack<Real>;
  using Bits = Pack<std::conditional_t<kSingle, uint32_t, uint64_t>>;
  constexpr int kMantissa = std::numeric_limits<Real>::digits - 1;
  constexpr Real kLeast = kSingle ? -60 : -200;
  constexpr Real kRounder = Real{3} * (int64_t{1} << (kMantissa - 1));
  constexpr int kDegree = kSingle ? 6 : 12;
  constexpr auto kTaylor = [] {
    std::array<double, kDegree + 1> terms = {1};
    for (int k = 1; k <= kDegree; ++k) terms[k] = terms[k - 1] * std::numbers::ln2 / k;
    return terms;
  }();
  exponent = exponent > kLeast ? exponent : kLeast;
  const Lanes rounded = exponent + kRounder;
  const Lanes fraction = exponent - (rounded - kRounder);
  Lanes power = Lanes{} + static_cast<Real>(kTaylor[kDegree]);
#pragma GCC unroll 12
  for (int k = kDegree - 1; k >= 0; --k) power = power * fraction + static_cast<Real>(kTaylor[k]);
  return Lanes(Bits(power) + (Bits(rounded) << kMantissa));
}

}  // namespace nadir::simd

namespace nadir {

// While one lives, its thread takes subnormal numbers for 0. Each would cost a hundred cycles.
class FlushSubnormals {
#if defined(__SSE__)
 public:
  FlushSubnormals() { _mm_setcsr(saved_ | 0x8040); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace nadir
