// A picture of named nodes and the signed links between them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "plot/svg.h"

namespace nadir::plot {

struct Link {
  size_t first = 0;  // Two different nodes. No pair has two links.
  size_t second = 0;
  double weight = 0;  // Finite.
};

struct Network {
  std::string title;
  std::string subtitle;
  std::string weight_name;  // "Partial correlation"
  std::vector<std::string> names;
  std::vector<Link> links;
};

// As for a chart. What is left out to keep the picture legible is stated below it.
std::string RenderSvg(const Network& network);

// Where to draw the nodes: strong links are short, and no two nodes are much closer than 1.
// Connected sets lie side by side, the largest first. The same input gives the same places.
std::vector<Point> PlaceNodes(size_t nodes, std::span<const Link> links);

}  // namespace nadir::plot
