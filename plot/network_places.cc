// Placing the nodes of a network: each connected set by itself, and then all on shelves.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "plot/island.h"
#include "plot/network.h"

namespace nadir::plot {
namespace {

constexpr size_t kMostUntangled = 60;
constexpr double kGutter = 1.3;

// In a large graph, a few faint links across it would pull all else into a ball. So those that are
// faint beside the strongest at both of their ends have no say.
Island AllNeighbours(size_t nodes, std::span<const Link> links) {
  std::vector<double> strengths = {0};
  std::vector<double> strongest(nodes);
  for (const auto& [first, second, weight] : links) {
    strengths.push_back(std::abs(weight));
    for (const size_t end : {first, second})
      strongest[end] = std::max(strongest[end], std::abs(weight));
  }
  std::ranges::sort(strengths, std::greater());
  const double strong = strengths[strengths.size() / 10];
  Island all(nodes);
  for (const auto& [first, second, weight] : links) {
    const bool is_faint = 5 * std::abs(weight) < std::min(strongest[first], strongest[second]);
    if (is_faint && nodes > kMostUntangled) continue;
    const double length =
        weight == 0 ? 3 : std::clamp(std::sqrt(strong / std::abs(weight)), 1., 3.);
    all[first].push_back({second, length});
    all[second].push_back({first, length});
  }
  return all;
}

// Centres the places, lays their long axis level, and gives each node room.
void Normalize(std::vector<Point>& places, bool may_grow) {
  const auto count = static_cast<double>(places.size());
  Point mean;
  for (const Point& place : places) mean = {mean.x + place.x / count, mean.y + place.y / count};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  for (Point& place : places) {
    place = {place.x - mean.x, place.y - mean.y};
    xx += place.x * place.x, xy += place.x * place.y, yy += place.y * place.y;
  }
  const double angle = std::atan2(2 * xy, xx - yy) / 2;
  const double growth = may_grow ? std::max(1.0, 0.9 * count / std::sqrt(xx + yy)) : 1;
  const Point turn = {growth * std::cos(angle), growth * std::sin(angle)};
  for (Point& place : places)
    place = {turn.x * place.x + turn.y * place.y, turn.x * place.y - turn.y * place.x};
}

// Each place's height above the mean of those near it along the x axis.
std::vector<double> Offsets(std::span<const Point> places) {
  constexpr double kReach = 3;
  std::vector<Point> sorted(places.begin(), places.end());
  std::ranges::sort(sorted, {}, &Point::x);
  std::vector<double> sums = {0};
  for (const Point& place : sorted) sums.push_back(sums.back() + place.y);
  std::vector<double> offsets;
  for (const Point& place : places) {
    const auto first = std::ranges::lower_bound(sorted, place.x - kReach, {}, &Point::x);
    const auto end = std::ranges::upper_bound(sorted, place.x + kReach, {}, &Point::x);
    offsets.push_back(place.y - (sums[end - sorted.begin()] - sums[first - sorted.begin()]) /
                                    static_cast<double>(end - first));
  }
  return offsets;
}

// Winds a long and thin set, such as a chain, to and fro in rows that half circles join.
void Wind(std::vector<Point>& places) {
  const auto [left, right] = std::ranges::minmax(places, {}, &Point::x);
  const double length = right.x - left.x;
  const std::vector<double> offsets = Offsets(places);
  const auto [low, high] = std::ranges::minmax(offsets);
  const double radius = std::max(high, -low) + 1.25;
  const double rows = std::round(std::sqrt(length / (3 * radius)));
  if (rows < 2 || length < 12 * radius) return;
  const double turn = std::numbers::pi * radius;
  const double straight = (length + turn) / rows - turn;
  for (size_t k = 0; k < places.size(); ++k) {
    const double row = std::floor((places[k].x - left.x) / (straight + turn));
    const double along = places[k].x - left.x - row * (straight + turn);
    const bool goes_back = std::fmod(row, 2) == 1;
    const double angle = std::max(along - straight, 0.0) / radius;
    const double arm = radius + (goes_back ? -offsets[k] : offsets[k]);
    const double x = std::min(along, straight) + arm * std::sin(angle);
    places[k] = {goes_back ? straight - x : x, 2 * radius * row - arm * std::cos(angle)};
  }
}

// Pushes apart the nodes that are closer than 1.
void Separate(std::vector<Point>& places) {
  constexpr int kPasses = 30;
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  for (int pass = 0; pass < kPasses; ++pass) {
    std::ranges::stable_sort(order, {}, [&](size_t node) { return places[node].x; });
    for (size_t k = 0; k < order.size(); ++k) {
      Point& a = places[order[k]];
      for (size_t l = k + 1; l < order.size() && places[order[l]].x < a.x + 1; ++l) {
        Point& b = places[order[l]];
        if (std::abs(a.y - b.y) >= 1) continue;
        b.y += a.y == b.y ? 1e-3 : 0;
        const double push = std::max(1 / Distance(a, b) - 1, 0.0) / 2;
        const Point move = {push * (b.x - a.x), push * (b.y - a.y)};
        a = {a.x - move.x, a.y - move.y};
        b = {b.x + move.x, b.y + move.y};
      }
    }
  }
}

struct Placed {
  std::vector<size_t> nodes;
  std::vector<Point> places;
  Box extent;
};

// `numbers` has the place within its set of each node that was reached, else SIZE_MAX.
Placed PlaceSet(const Island& all, size_t root, std::vector<size_t>& numbers) {
  Placed set{.nodes = {root}};
  Island island;
  numbers[root] = 0;
  while (island.size() < set.nodes.size()) {
    for (Neighbour& neighbour : island.emplace_back(all[set.nodes[island.size()]])) {
      if (numbers[neighbour.node] == SIZE_MAX) {
        numbers[neighbour.node] = set.nodes.size();
        set.nodes.push_back(neighbour.node);
      }
      neighbour.node = numbers[neighbour.node];
    }
  }
  set.places = MatchDistances(island);
  Normalize(set.places, /*may_grow=*/island.size() > 1);
  if (all.size() <= kMostUntangled) Untangle(island, set.places);
  Normalize(set.places, /*may_grow=*/false);
  Wind(set.places);
  Separate(set.places);
  for (const Point& place : set.places) {
    const Box& old = set.extent;
    set.extent = {std::min(old.left, place.x), std::min(old.top, place.y),
                  std::max(old.right, place.x), std::max(old.bottom, place.y)};
  }
  return set;
}

}  // namespace

std::vector<Point> PlaceNodes(size_t nodes, std::span<const Link> links) {
  const Island all = AllNeighbours(nodes, links);
  std::vector<size_t> numbers(nodes, SIZE_MAX);
  std::vector<Placed> sets;
  double area = 0;
  double width = 0;
  for (size_t root = 0; root < nodes; ++root) {
    if (numbers[root] != SIZE_MAX) continue;
    const Box& extent = sets.emplace_back(PlaceSet(all, root, numbers)).extent;
    area += (extent.width() + kGutter) * (extent.height() + kGutter);
    width = std::max(width, extent.width());
  }
  width = std::max(width, std::sqrt(1.3 * area));
  std::ranges::stable_sort(sets, std::greater(),
                           [](const Placed& set) { return set.nodes.size(); });

  std::vector<Point> places(nodes);
  Point corner;
  double bottom = 0;
  for (const Placed& set : sets) {
    if (corner.x + set.extent.width() > width) corner = {0, bottom + kGutter};
    for (size_t k = 0; k < set.nodes.size(); ++k) {
      places[set.nodes[k]] = {corner.x + set.places[k].x - set.extent.left,
                              corner.y + set.places[k].y - set.extent.top};
    }
    bottom = std::max(bottom, corner.y + set.extent.height());
    corner.x += set.extent.width() + kGutter;
  }
  return places;
}

}  // namespace nadir::plot
