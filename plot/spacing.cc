#include "plot/spacing.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace nadir::plot {

std::vector<Point> Thinned(std::span<const Point> line) {
  std::vector<Point> kept;
  for (size_t first = 0, end = 0; first < line.size(); first = end) {
    size_t highest = first;
    size_t lowest = first;
    for (; end < line.size() && std::floor(line[end].x) == std::floor(line[first].x); ++end) {
      if (line[end].y < line[highest].y) highest = end;
      if (line[end].y > line[lowest].y) lowest = end;
    }
    std::array picks = {first, std::min(highest, lowest), std::max(highest, lowest), end - 1};
    std::for_each(picks.begin(), std::unique(picks.begin(), picks.end()),
                  [&](size_t pick) { kept.push_back(line[pick]); });
  }
  return kept;
}

std::vector<Point> Spaced(std::span<const Point> line, double distance) {
  std::vector<Point> kept;
  for (auto point = line.rbegin(); point != line.rend(); ++point) {
    if (kept.empty() ||
        std::hypot(point->x - kept.back().x, point->y - kept.back().y) >= distance) {
      kept.push_back(*point);
    }
  }
  return kept;
}

// With i * gap taken from place i, this is isotonic regression: pool adjacent violators, then clip.
std::vector<double> Spread(std::span<const double> wanted, double gap, double low, double high) {
  struct Pool {
    double sum;
    double count;
    double mean() const { return sum / count; }
  };
  std::vector<Pool> pools;
  for (size_t i = 0; i < wanted.size(); ++i) {
    Pool pool = {wanted[i] - i * gap, 1};
    for (; !pools.empty() && pools.back().mean() > pool.mean(); pools.pop_back()) {
      pool = {pool.sum + pools.back().sum, pool.count + pools.back().count};
    }
    pools.push_back(pool);
  }
  const double latest = std::max(low, high - (std::ssize(wanted) - 1) * gap);
  std::vector<double> places;
  for (const Pool& pool : pools) {
    for (int i = 0; i < pool.count; ++i) {
      places.push_back(std::clamp(pool.mean(), low, latest) + places.size() * gap);
    }
  }
  return places;
}

}  // namespace nadir::plot
