// What the image kernels need of a vector register, beyond arithmetic.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/linalg/lane_math.h"

namespace nadir::imaging {

using simd::InverseRoot;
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

}  // namespace nadir::imaging
