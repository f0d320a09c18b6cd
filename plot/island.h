// Laying out one connected graph.
#pragma once

#include <vector>

#include "plot/svg.h"

namespace nadir::plot {

struct Neighbour {
  size_t node = 0;
  double length = 0;  // That the link should have: from 1 for a strong one to 3.
};
// Each node's neighbours.
using Island = std::vector<std::vector<Neighbour>>;

// Places whose distances are near those along the links, by stochastic descent on the stress
// (Zheng, Pawar and Goodman). A large graph measures them to a hundred of its nodes only.
std::vector<Point> MatchDistances(const Island& island);

// Moves the nodes of a small graph off each other and off links, and undoes crossings, by annealing
// (Davidson and Harel).
void Untangle(const Island& island, std::vector<Point>& places);

double Distance(Point a, Point b);

}  // namespace nadir::plot
