// What the image kernels need of a vector register, beyond arithmetic.
#pragma once

#if defined(__SSE__)
#include <immintrin.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/linalg/simd.h"

namespace nadir::imaging {

using simd::kLanes;
using simd::Pack;

// Lane i is lane Pick(i) of `first` followed by `second`.
template <class Real, int (*Pick)(int)>
Pack<Real> Shuffle(Pack<Real> first, Pack<Real> second) {
  return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(first, second, Pick(Lane)...);
  }
  (std::make_integer_sequence<int, kLanes<Real>>());
}

template <int Shift>
constexpr int ShiftedBy(int lane) {
  return Shift + lane;
}
template <int Lanes, int First>
constexpr int InTurnsFrom(int lane) {
  return First + lane / 2 + lane % 2 * Lanes;
}

// The right neighbour of each lane of `own`, and the left one.
template <class Real>
Pack<Real> RightOf(Pack<Real> own, Pack<Real> next) {
  return Shuffle<Real, ShiftedBy<1>>(own, next);
}
template <class Real>
Pack<Real> LeftOf(Pack<Real> previous, Pack<Real> own) {
  return Shuffle<Real, ShiftedBy<kLanes<Real> - 1>>(previous, own);
}

// Transposes a square of kLanes registers. Strides count registers.
template <class Real>
void Transpose(const Pack<Real>* from, int64_t from_stride, Pack<Real>* to, int64_t to_stride) {
  constexpr int kSide = kLanes<Real>;
  Pack<Real> rows[kSide];
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) rows[i] = from[i * from_stride];
#pragma GCC unroll 4
  for (int span = 1; span < kSide; span *= 2) {
    Pack<Real> mixed[kSide];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = Shuffle<Real, InTurnsFrom<kSide, 0>>(rows[i], rows[i + kSide / 2]);
      mixed[2 * i + 1] = Shuffle<Real, InTurnsFrom<kSide, kSide / 2>>(rows[i], rows[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kSide; ++i) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kSide; ++i) to[i * to_stride] = rows[i];
}

// The first `count` lanes, which may be fewer than 0 or more than there are. The others load as 0.
template <class Real, class T>
Pack<Real> LoadSome(const T* values, int64_t count) {
  if (count >= kLanes<Real>) return simd::Load<Real>(values);
  Pack<Real> pack{};
  for (int64_t lane = 0; lane < count; ++lane) pack[lane] = static_cast<Real>(values[lane]);
  return pack;
}
template <class Real>
void StoreSome(Pack<Real> pack, int64_t count, Real* values) {
  if (count >= kLanes<Real>) return simd::Store<Real>(pack, values);
  for (int64_t lane = 0; lane < count; ++lane) values[lane] = pack[lane];
}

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

// While one lives, its thread takes subnormal numbers for 0. They arise in black areas, and each
// would cost a hundred cycles.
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

}  // namespace nadir::imaging
