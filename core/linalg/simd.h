// The widest vector registers of the build's target, through the compiler's vector types.
#pragma once

#include <cstring>

namespace nadir::simd {

#if defined(__AVX512F__)
inline constexpr int kBytes = 64;
inline constexpr int kRegisters = 32;
#elif defined(__AVX2__)
inline constexpr int kBytes = 32;
inline constexpr int kRegisters = 16;
#else
inline constexpr int kBytes = 16;
inline constexpr int kRegisters = 16;
#endif

template <class T>
inline constexpr int kLanes = kBytes / sizeof(T);

template <class T, int Lanes>
struct PackOf {
  using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};
template <class T, int Lanes = kLanes<T>>
using Pack = typename PackOf<T, Lanes>::Type;

// Loads one register of Real from unaligned values, converting them.
template <class Real, class T>
Pack<Real> Load(const T* values) {
  Pack<T, kLanes<Real>> pack;
  std::memcpy(&pack, values, sizeof pack);
  return __builtin_convertvector(pack, Pack<Real>);
}

template <class T>
void Store(Pack<T> pack, T* values) {
  std::memcpy(values, &pack, sizeof pack);
}

template <class T, int Lanes = kLanes<T>>
T Sum(Pack<T, Lanes> pack) {
  if constexpr (Lanes == 2) {
    return pack[0] + pack[1];
  } else {
    Pack<T, Lanes / 2> halves[2];
    std::memcpy(halves, &pack, sizeof pack);
    return Sum<T, Lanes / 2>(halves[0] + halves[1]);
  }
}

// table[positions mod lanes], lane by lane.
template <class Table, class Positions>
Table Lookup(Table table, Positions positions) {
#if defined(__clang__)
  constexpr int kCount = sizeof table / sizeof table[0];
  Table found;
  for (int lane = 0; lane < kCount; ++lane) found[lane] = table[positions[lane] % kCount];
  return found;
#else
  return __builtin_shuffle(table, positions);
#endif
}

}  // namespace nadir::simd
