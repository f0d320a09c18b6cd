#include "plot/island.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <random>

namespace nadir::plot {
namespace {

// From 0 to 1. The standard's distributions differ between libraries.
double Uniform(std::minstd_rand& random) {
  return static_cast<double>(random()) / std::minstd_rand::max();
}

std::vector<double> DistancesFrom(const Island& island, size_t source) {
  std::vector<double> distances(island.size(), HUGE_VAL);
  using Reached = std::pair<double, size_t>;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> nearest;
  nearest.emplace(distances[source] = 0, source);
  while (!nearest.empty()) {
    const auto [distance, node] = nearest.top();
    nearest.pop();
    if (distance > distances[node]) continue;
    for (const auto& [next, length] : island[node]) {
      if (distance + length < distances[next])
        nearest.emplace(distances[next] = distance + length, next);
    }
  }
  return distances;
}

// `node` should be `distance` from `anchor`.
struct Wish {
  uint32_t node;
  uint32_t anchor;
  float distance;
  float weight;
};

// Each anchor is the node farthest from those before it, and stands for its share of all.
std::vector<Wish> ListWishes(const Island& island) {
  const size_t anchors = island.size() <= 300 ? island.size() : 100;
  const double share = static_cast<double>(island.size()) / static_cast<double>(anchors);
  std::vector<Wish> wishes;
  const auto wish = [&](size_t node, size_t anchor, double distance, double count) {
    wishes.push_back({static_cast<uint32_t>(node), static_cast<uint32_t>(anchor),
                      static_cast<float>(distance),
                      static_cast<float>(count / distance / distance)});
  };
  std::vector<double> remoteness(island.size(), HUGE_VAL);
  for (size_t k = 0; k < anchors; ++k) {
    const size_t anchor = std::ranges::max_element(remoteness) - remoteness.begin();
    const std::vector<double> distances = DistancesFrom(island, anchor);
    for (size_t node = 0; node < island.size(); ++node) {
      remoteness[node] = std::min(remoteness[node], distances[node]);
      if (node != anchor) wish(node, anchor, distances[node], std::min(share, distances[node]));
    }
  }
  // Links count for more, so that clusters hold together.
  for (size_t node = 0; node < island.size(); ++node) {
    for (const auto& [other, length] : island[node]) wish(node, other, length, 3);
  }
  return wishes;
}

double Side(Point from, Point to, Point point) {
  return (to.x - from.x) * (point.y - from.y) - (to.y - from.y) * (point.x - from.x);
}

// Grows as `point` comes nearer to the line than a node's box would.
double Grazing(Point point, Point from, Point to) {
  const Point along = {to.x - from.x, to.y - from.y};
  const double share = ((point.x - from.x) * along.x + (point.y - from.y) * along.y) /
                       (along.x * along.x + along.y * along.y + 1e-12);
  if (share <= 0 || share >= 1) return 0;
  return 30 *
         std::max(0.0, 0.5 - Distance(point, {from.x + share * along.x, from.y + share * along.y}));
}

// The part of the picture's faults that depends on one node's place.
double Fault(const Island& island, const std::vector<Point>& places, size_t node, Point at) {
  double fault = 0;
  for (const auto& [other, length] : island[node])
    fault += std::pow(Distance(at, places[other]) / length - 1.2, 2) * 2 / length;
  for (size_t a = 0; a < island.size(); ++a) {
    if (a == node) continue;
    const double distance = Distance(at, places[a]);
    fault += 1 / (0.1 + distance) + 100 * std::max(0.0, 1.1 - distance);
    for (const Neighbour& own : island[node])
      fault += own.node == a ? 0 : Grazing(places[a], at, places[own.node]);
    for (const auto& [b, length] : island[a]) {
      if (b < a || b == node) continue;
      fault += Grazing(at, places[a], places[b]);
      const double side = Side(places[a], places[b], at);
      for (const Neighbour& own : island[node]) {
        const Point end = places[own.node];
        if (own.node != a && own.node != b && side * Side(places[a], places[b], end) < 0 &&
            Side(at, end, places[a]) * Side(at, end, places[b]) < 0)
          fault += 3 / (length * own.length);
      }
    }
  }
  return fault;
}

}  // namespace

double Distance(Point a, Point b) {
  return std::sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

std::vector<Point> MatchDistances(const Island& island) {
  constexpr int kPasses = 40;
  std::minstd_rand random;
  std::vector<Point> places(island.size());
  if (island.size() == 1) return places;
  for (Point& place : places) place = {Uniform(random), Uniform(random)};
  std::vector<Wish> wishes = ListWishes(island);
  for (size_t k = wishes.size(); k > 1; --k) std::swap(wishes[k - 1], wishes[random() % k]);
  const double longest_step = 1 / std::ranges::min(wishes, {}, &Wish::weight).weight;
  for (int pass = 0; pass < kPasses; ++pass) {
    const double step = longest_step * std::pow(0.02 / longest_step, pass / (kPasses - 1.0));
    for (const Wish& wish : wishes) {
      Point& place = places[wish.node];
      const Point anchor = places[wish.anchor];
      const double pull = std::min(step * wish.weight, 0.7) *
                          (1 - wish.distance / (Distance(place, anchor) + 1e-9));
      place = {place.x + pull * (anchor.x - place.x), place.y + pull * (anchor.y - place.y)};
    }
  }
  return places;
}

void Untangle(const Island& island, std::vector<Point>& places) {
  const int passes = island.size() <= 20 ? 40 * static_cast<int>(island.size()) : 200;
  std::minstd_rand random;
  for (int pass = 0; pass < passes; ++pass) {
    const double heat = std::pow(0.01, static_cast<double>(pass) / passes);
    for (size_t node = 0; node < island.size(); ++node) {
      const double reach = 6 * std::sqrt(heat) * Uniform(random);
      const Point at = places[node];
      const Point next = {at.x + reach * (Uniform(random) - 0.5),
                          at.y + reach * (Uniform(random) - 0.5)};
      const double rise = Fault(island, places, node, next) - Fault(island, places, node, at);
      if (rise < -heat * std::log(Uniform(random))) places[node] = next;
    }
  }
}

}  // namespace nadir::plot
