#include "core/design/fine_products.h"

#include <algorithm>

#include "core/linalg/interrupt.h"

namespace nadir {
namespace {

using FineBlock = Eigen::Matrix<long double, Eigen::Dynamic, Eigen::Dynamic>;

// X[:, features]' vectors, for at most kTileWidth features.
FineBlock StoredProducts(const Storage& storage, IndexSpan features, const FineBlock& vectors) {
  constexpr Index kDepth = 128;
  Eigen::Matrix<double, kDepth, kTileWidth, Eigen::RowMajor> tile;
  FineBlock sums = FineBlock::Zero(std::ssize(features), vectors.cols());
  for (Index first = 0; first < vectors.rows(); first += kDepth) {
    CheckInterrupt();
    const Index depth = std::min(kDepth, vectors.rows() - first);
    storage.ReadTile(Consecutive(depth, first), features, tile.data());
    sums += tile.topLeftCorner(depth, sums.rows())
                .transpose()
                .cast<long double>()
                .lazyProduct(vectors.middleRows(first, depth));
  }
  return sums;
}

}  // namespace

Block CorrelateFinely(const Design& design, IndexSpan columns, const ConstBlockRef& vectors) {
  const FineBlock fine = vectors.cast<long double>();
  Indices features(columns.begin(), columns.end());
  std::erase(features, design.ones());
  FineBlock stored = FineBlock::Zero(design.columns(), fine.cols());
  ForEachRange(std::ssize(features), 8 * design.Entries(features), [&](Range range) {
    for (Index first = range.begin; first < range.end; first += kTileWidth) {
      const auto some = IndexSpan(features).subspan(first, std::min(kTileWidth, range.end - first));
      const FineBlock sums = StoredProducts(design.storage(), some, fine);
      for (Index s = 0; s < sums.rows(); ++s) stored.row(some[s]) = sums.row(s);
    }
  });
  const FineBlock totals = fine.colwise().sum();
  Block products(columns.size(), fine.cols());
  for (Index s = 0; s < products.rows(); ++s) {
    const Index j = columns[s];
    const long double offset = design.offsets()[j];
    products.row(s) = (stored.row(j) - offset * totals).cast<double>() * design.multipliers()[j];
  }
  return products;
}

}  // namespace nadir
