#include "core/coordinate/sweeps.h"

#include <algorithm>

#include "core/linalg/lock_free.h"
#include "core/quadratic/active_set.h"

namespace nadir {
namespace {

Vector StartingValues(std::span<const Coordinate> coordinates) {
  Vector values(coordinates.size());
  ForEachRange(values.size(), kCoordinateWork * static_cast<double>(values.size()),
               [&](Range range) {
                 for (Index slot = range.begin; slot < range.end; ++slot)
                   values[slot] = coordinates[slot].value;
               });
  return values;
}

void MinimizeBlock(CoordinateModel& model, IndexSpan slots, GrowingSquare& hessian,
                   Vector& values) {
  const Vector start = Gather(values, slots);
  Vector slopes(slots.size());
  std::vector<Term> terms;
  for (Index k = 0; k < slopes.size(); ++k) {
    slopes[k] = model.Slope(slots[k], 0);
    terms.push_back(model.coordinates()[slots[k]].term);
  }
  hessian.Resize(slopes.size());
  model.Hessian(slots, hessian.view());
  const double rounding = kEpsilon * slopes.lpNorm<Eigen::Infinity>();
  const Vector found =
      ActiveSet(hessian, 1e-12).Minimize({slots, start, slopes, terms, rounding, rounding, {}});
  for (Index k = 0; k < found.size(); ++k) {
    if (found[k] != start[k]) model.Move(slots[k], found[k] - start[k], 0);
    values[slots[k]] = found[k];
  }
}

}  // namespace

Vector SweepSingly(CoordinateModel& model, Order order, uint64_t seed, int threads) {
  const std::span<const Coordinate> coordinates = model.coordinates();
  Vector values = StartingValues(coordinates);
  VisitOrder visit_order(order, values.size(), seed);
  const std::span<const int32_t> visits = visit_order.NextPass();
  // The pieces are of equal work, as a few columns may hold most of the entries.
  const IndexSpan before = model.work_before();
  const auto position = [&](Index work) {
    return std::lower_bound(before.begin(), before.end(), work) - before.begin();
  };
  LockFreePass(
      threads, before.back(), static_cast<double>(before.back()), [&](int thread, Range piece) {
        for (Index k = position(piece.begin), end = position(piece.end); k < end; ++k) {
          const Index slot = visits[k];
          const Coordinate& c = coordinates[slot];
          const double value = SharedAccess::Load(values[slot]);
          const double best =
              c.term.Minimizer(c.curvature, c.curvature * value - model.Slope(slot, thread));
          if (best == value) continue;
          SharedAccess::Store(values[slot], best);
          model.Move(slot, best - value, thread);
        }
      });
  return values;
}

Vector SweepBlocks(CoordinateModel& model, Order order, uint64_t seed, Index size) {
  const std::span<const Coordinate> coordinates = model.coordinates();
  Vector values = StartingValues(coordinates);
  Indices slots = Consecutive(values.size());
  std::sort(slots.begin(), slots.end(),
            [&](Index a, Index b) { return coordinates[a].variable < coordinates[b].variable; });
  VisitOrder visit_order(order, (values.size() + size - 1) / size, seed);
  GrowingSquare hessian;
  for (const Index block : visit_order.NextPass()) {
    const Index first = block * size;
    MinimizeBlock(model, IndexSpan(slots).subspan(first, std::min(size, values.size() - first)),
                  hessian, values);
  }
  return values;
}

}  // namespace nadir
