#include "core/network/panel_product.h"

#include "core/linalg/tile.h"
#include "core/network/activation.h"

namespace nadir::network {
namespace {

constexpr int kMostPacks = simd::kRegisters / 8;

template <int Packs, int Rows>
[[gnu::noinline]] void MultiplyTile(const PanelProduct& product, Index row, Index column) {
  constexpr Index kStretch = 32;  // Of the depth, between fetches.
  Tile<float, MultiplyAdd, Packs, Rows> tile;
  if (product.start != nullptr) {
    const float* start = product.start + row * product.start_step + column;
#pragma GCC unroll 6
    for (Index i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
      for (Index k = 0; k < Packs; ++k)
        tile.sums[i][k] = simd::Load<float>(start + i * product.start_step + k * kLanes);
    }
  }
  const auto& [memory, first, count] = product.upcoming;
  const Index end = row + column == 0 ? first + count : first;
  const Index fetched_at_once = end > first ? Padded(count * kStretch / product.depth) : 0;
  const float* left = product.left + row * product.left_row_step;
  for (Index r = 0, next = first; r < product.depth; r += kStretch) {
    for (const Index stop = std::min(end, next + fetched_at_once); next < stop;
         next += kBlockUnit) {
      for (Index a = 0; a < memory.arrays; ++a)
        __builtin_prefetch(memory.first + a * memory.step + next, 0, 2);
    }
    tile.Add(product.panel + r * product.panel_step + column, left + r * product.left_depth_step,
             std::min(kStretch, product.depth - r), product.left_depth_step, product.panel_step,
             product.left_row_step);
  }
  float* out = product.out + row * product.out_step + column;
  const Index out_step = product.out_step;
#pragma GCC unroll 6
  for (Index i = 0; i < Rows; ++i) {
#pragma GCC unroll 4
    for (Index k = 0; k < Packs; ++k) simd::Store(tile.sums[i][k], out + i * out_step + k * kLanes);
  }
}

// The columns from `column` on, with as many registers abreast as there is room for.
template <int Packs>
void MultiplyColumns(const PanelProduct& product, Index rows, Index column) {
  for (; column + Packs * kLanes <= product.width; column += Packs * kLanes) {
    Index row = rows == kTileRows ? kTileRows : 0;
    if (row > 0) MultiplyTile<Packs, kTileRows>(product, 0, column);
    for (; row + 2 <= rows; row += 2) MultiplyTile<Packs, 2>(product, row, column);
    if (row < rows) MultiplyTile<Packs, 1>(product, row, column);
  }
  if constexpr ((Packs - 1) * kLanes >= kBlockUnit)
    MultiplyColumns<Packs - 1>(product, rows, column);
}

}  // namespace

void Multiply(const PanelProduct& product, Index rows) {
  MultiplyColumns<kMostPacks>(product, rows, 0);
}

}  // namespace nadir::network
