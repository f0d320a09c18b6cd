#include "core/linalg/lines.h"

#include <algorithm>
#include <array>

#include "core/linalg/parallel.h"
#include "core/linalg/simd.h"

namespace nadir {
namespace {

using Pack = simd::Pack<double>;
constexpr Index kLanes = simd::kLanes<double>;
// A register tile is 4 lines, or 4 packs of one line, by this many vectors.
constexpr Index kTileVectors = simd::kRegisters / 8;

// A pack that is loaded from position k has ones in its last k lanes, and zeros before.
constexpr auto kRamp = [] {
  std::array<double, 2 * kLanes> ramp{};
  std::fill(ramp.begin() + kLanes, ramp.end(), 1.0);
  return ramp;
}();

// Calls tile(first vector, count as a compile-time constant) until `vectors` are covered.
template <class Tile>
void ForEachVectorTile(Index vectors, const Tile& tile) {
  Index v = 0;
  for (; v + kTileVectors <= vectors; v += kTileVectors) {
    tile(v, std::integral_constant<int, kTileVectors>());
  }
  for (; v + 2 <= vectors; v += 2) tile(v, std::integral_constant<int, 2>());
  if (v < vectors) tile(v, std::integral_constant<int, 1>());
}

// Adds the dots of `count` <= 4 lines with V vectors, while it prefetches `upcoming`.
template <int V, class T>
void DotTile(const T* const (&lines)[4], Index count, const T* upcoming, Index length,
             const double* vectors, Index stride, double* out, Index out_stride) {
  Pack sums[4][V] = {};
  Index i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    __builtin_prefetch(upcoming + i, 0, 2);
    Pack loaded[V];
    for (int v = 0; v < V; ++v) loaded[v] = simd::Load<double>(vectors + v * stride + i);
    for (int l = 0; l < 4; ++l) {
      const Pack line = simd::Load<double>(lines[l] + i);
      for (int v = 0; v < V; ++v) sums[l][v] += line * loaded[v];
    }
  }
  // The last pack overlaps the one before, whose lanes then count as 0.
  if (i > 0 && i < length) {
    const Index at = length - kLanes;
    const Pack fresh = simd::Load<double>(kRamp.data() + length - i);
    for (int v = 0; v < V; ++v) {
      const Pack loaded = fresh * simd::Load<double>(vectors + v * stride + at);
      for (int l = 0; l < 4; ++l) sums[l][v] += simd::Load<double>(lines[l] + at) * loaded;
    }
    i = length;
  }
  double totals[4][V];
#pragma GCC unroll 4
  for (int l = 0; l < 4; ++l) {
#pragma GCC unroll 4
    for (int v = 0; v < V; ++v) totals[l][v] = simd::Sum<double>(sums[l][v]);
  }
  for (; i < length; ++i) {
    for (int l = 0; l < 4; ++l) {
      for (int v = 0; v < V; ++v) totals[l][v] += lines[l][i] * vectors[v * stride + i];
    }
  }
  for (Index l = 0; l < count; ++l) {
    for (int v = 0; v < V; ++v) out[v * out_stride + l] += totals[l][v];
  }
}

// The processor does not look far enough ahead over short lines.
constexpr Index kShort = 128;
constexpr Index kFetchedAhead = 32;

template <class T>
[[gnu::always_inline]] inline void Fetch(const T* line, Index length) {
  for (Index i = 0; i < length; i += 64 / sizeof(T)) __builtin_prefetch(line + i, 0, 2);
}

template <class T>
void SerialDots(Lines<T> lines, Index offset, const ConstBlockRef& vectors, BlockRef out) {
  // A stretch of the vectors stays in the second-level cache while the lines stream past.
  const Index stretch = std::max<Index>(1024, 32768 / vectors.cols() / 8 * 8);
  const Index last = std::ssize(lines) - 1;
  out.setZero();
  for (Index start = 0; start < vectors.rows(); start += stretch) {
    const Index length = std::min(stretch, vectors.rows() - start);
    const auto line = [&](Index l) { return lines[std::min(l, last)] + offset + start; };
    for (Index l = 0; l <= last; l += 4) {
      const T* const group[4] = {line(l), line(l + 1), line(l + 2), line(l + 3)};
      if (vectors.rows() <= kShort && last > 16 * kFetchedAhead) {
        for (Index k = l; k < l + 4; ++k) Fetch(line(k + kFetchedAhead), length);
      }
      ForEachVectorTile(vectors.cols(), [&](Index v, auto width) {
        const T* upcoming = vectors.cols() == 1 ? group[0] : line(l + 4 + v / kTileVectors % 4);
        DotTile<width()>(group, std::min<Index>(4, last + 1 - l), upcoming, length,
                         vectors.data() + v * vectors.outerStride() + start, vectors.outerStride(),
                         &out(l, v), out.outerStride());
      });
    }
  }
}

// Adds to Packs packs of V outputs.
template <int Packs, int V, class T>
void CombinationTile(Lines<T> lines, Index at, const double* weights, Index stride, double* out,
                     Index out_stride) {
  Pack sums[V][Packs];
  for (int v = 0; v < V; ++v) {
    for (int k = 0; k < Packs; ++k)
      sums[v][k] = simd::Load<double>(out + v * out_stride + k * kLanes);
  }
  for (size_t l = 0; l < lines.size(); ++l) {
    Pack loaded[Packs];
    for (int k = 0; k < Packs; ++k) {
      loaded[k] = simd::Load<double>(lines[l] + at + k * kLanes);
      if (V > 2) __builtin_prefetch(lines[l] + at + (k + 2 * Packs) * kLanes, 0, 2);
    }
    for (int v = 0; v < V; ++v) {
      for (int k = 0; k < Packs; ++k) sums[v][k] += weights[v * stride + l] * loaded[k];
    }
  }
  for (int v = 0; v < V; ++v) {
    for (int k = 0; k < Packs; ++k) simd::Store(sums[v][k], out + v * out_stride + k * kLanes);
  }
}

// AddCombinations for a few lines, on `range` of the outputs.
template <class T>
void CombineGroup(Lines<T> lines, Index offset, const double* weights, Index stride, Range range,
                  BlockRef& out) {
  Index i = range.begin;
  const auto advance = [&](auto packs) {
    for (; i + packs() * kLanes <= range.end; i += packs() * kLanes) {
      ForEachVectorTile(out.cols(), [&](Index v, auto width) {
        CombinationTile<packs(), width()>(lines, offset + i, weights + v * stride, stride,
                                          &out(i, v), out.outerStride());
      });
    }
  };
  advance(std::integral_constant<int, 4>());
  advance(std::integral_constant<int, 1>());
  // The last pack overlaps the one before, and only its new lanes are kept.
  if (i > range.begin && i < range.end) {
    const Index at = range.end - kLanes;
    for (Index v = 0; v < out.cols(); ++v) {
      double last[kLanes] = {};
      CombinationTile<1, 1>(lines, offset + at, weights + v * stride, stride, last, 0);
      for (Index k = i; k < range.end; ++k) out(k, v) += last[k - at];
    }
    return;
  }
  for (; i < range.end; ++i) {
    for (Index v = 0; v < out.cols(); ++v) {
      double sum = 0;
      for (size_t l = 0; l < lines.size(); ++l)
        sum += lines[l][offset + i] * weights[v * stride + l];
      out(i, v) += sum;
    }
  }
}

template <class T>
void SerialCombinations(Lines<T> lines, Index offset, const ConstBlockRef& weights, BlockRef out) {
  // Many outputs take long to load and store, so more lines are added each time.
  const Index group = out.cols() > 2 || out.rows() < 32 ? 24 : 8;
  const Index stretch = std::max<Index>(512, 32768 / out.cols() / 32 * 32);
  for (Index start = 0; start < out.rows(); start += stretch) {
    const Range range{start, std::min(start + stretch, out.rows())};
    for (Index l = 0; l < weights.rows(); l += group) {
      if (out.rows() <= kShort && lines.size() > 16 * kFetchedAhead) {
        const Index end = std::min(l + kFetchedAhead + group, weights.rows());
        for (Index k = l + kFetchedAhead; k < end; ++k) Fetch(lines[k] + offset, out.rows());
      }
      CombineGroup(lines.subspan(l, std::min(group, weights.rows() - l)), offset,
                   weights.data() + l, weights.outerStride(), range, out);
    }
  }
}

// Further vectors reuse what the first one loaded, so they cost less.
double Work(Index lines, Index length, Index vectors) {
  return static_cast<double>(lines) * static_cast<double>(length * (vectors + 3)) / 4;
}

}  // namespace

template <class T>
void Dots(Lines<T> lines, Index offset, const ConstBlockRef& vectors, BlockRef out) {
  if (out.size() == 0) return;
  ForEachRange(out.rows(), Work(out.rows(), vectors.rows(), vectors.cols()), [&](Range range) {
    SerialDots(lines.subspan(range.begin, range.size()), offset, vectors,
               out.middleRows(range.begin, range.size()));
  });
}

template <class T>
void AddCombinations(Lines<T> lines, Index offset, const ConstBlockRef& weights, BlockRef out) {
  if (out.size() == 0) return;
  const double work = Work(weights.rows(), out.rows(), out.cols());
  const int parts = PartsFor(work);
  // Threads take whole lines, as in Dots, unless their partial sums would be large.
  if (parts == 1 || out.cols() * parts * 16 > weights.rows()) {
    return ForEachRange(out.rows(), work, [&](Range range) {
      SerialCombinations(lines, offset + range.begin, weights,
                         out.middleRows(range.begin, range.size()));
    });
  }
  std::vector<Block> partial(parts);
  ForEachPart(parts, [&](int part) {
    const Range range = PartOf(weights.rows(), part, parts);
    partial[part].setZero(out.rows(), out.cols());
    SerialCombinations(lines.subspan(range.begin, range.size()), offset,
                       weights.middleRows(range.begin, range.size()), partial[part]);
  });
  for (const Block& sum : partial) out += sum;
}

template void Dots(Lines<float>, Index, const ConstBlockRef&, BlockRef);
template void Dots(Lines<double>, Index, const ConstBlockRef&, BlockRef);
template void AddCombinations(Lines<float>, Index, const ConstBlockRef&, BlockRef);
template void AddCombinations(Lines<double>, Index, const ConstBlockRef&, BlockRef);

}  // namespace nadir
