// Pictures of graphs.
#include "plot/network.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "plot/island.h"
#include "tests/plot/reader/picture.h"

namespace nadir::plot {
namespace {

// Its rows' links are positive, and its columns' negative.
Network Lattice(size_t side) {
  Network lattice;
  for (size_t node = 0; node < side * side; ++node) {
    lattice.names.push_back(std::to_string(node));
    if (node % side > 0) lattice.links.push_back({node - 1, node, 0.4});
    if (node >= side) lattice.links.push_back({node - side, node, -0.3});
  }
  return lattice;
}

TEST(Network, ALatticeUnfoldsAndNoNodesTouch) {
  for (const size_t side : {4, 20}) {
    const Network lattice = Lattice(side);
    const std::vector<Point> places = PlaceNodes(side * side + 2, lattice.links);
    for (size_t a = 0; a < places.size(); ++a) {
      for (size_t b = 0; b < a; ++b) ASSERT_GT(Distance(places[a], places[b]), 0.95);
    }
    const double diagonal = Distance(places[0], places[side * side - 1]);
    for (const Link& link : lattice.links)
      EXPECT_LT(Distance(places[link.first], places[link.second]), 2 * diagonal / side);
  }
}

TEST(Network, ALongChainWindsToAndFro) {
  std::vector<Link> chain;
  for (size_t node = 1; node < 400; ++node) chain.push_back({node - 1, node, 0.5});
  const std::vector<Point> places = PlaceNodes(400, chain);
  for (const Point& place : places) EXPECT_LT(std::max(place.x, place.y), 70);
  for (const Link& link : chain) EXPECT_LT(Distance(places[link.first], places[link.second]), 3);
}

TEST(Network, ShowsSignAndStrengthTheSameEachTime) {
  const std::string svg = RenderSvg(Lattice(3));
  EXPECT_EQ(svg, RenderSvg(Lattice(3)));
  const Picture picture(svg);
  std::vector<Element> lines = picture.elements();
  std::erase_if(lines, [](const Element& element) { return element.name != "polyline"; });
  for (size_t k = 0; k < 12; ++k)
    EXPECT_EQ(lines[k].attributes.contains("stroke-dasharray"), k < 6);
  EXPECT_LT(lines[0].Number("stroke-width"), lines[11].Number("stroke-width"));
}

TEST(Network, SaysWhatItLeavesOut) {
  Network dense{.names = std::vector<std::string>(100, "n")};
  for (size_t a = 0; a < 70; ++a) {
    for (size_t b = 0; b < a; ++b) dense.links.push_back({b, a, 1.0 / static_cast<double>(a - b)});
  }
  const std::string svg = RenderSvg(dense);
  EXPECT_NE(svg.find("The strongest 210 of 2415 edges"), std::string::npos);
  EXPECT_NE(svg.find("no edge: 30 of 100"), std::string::npos);
}

}  // namespace
}  // namespace nadir::plot
