// A sparse precision matrix as a graph, and its place in a model. No Eigen, for the command's sake.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <vector>

#include "core/types/model.h"

namespace nadir::graphical {

// S and each step's work are dense.
inline constexpr int64_t kMaxVariables = 20'000;

// The entries (first, second) and (second, first) of a symmetric matrix.
struct Edge {
  int32_t first = 0;
  int32_t second = 0;
  double value = 0;
};

// A symmetric matrix. No pair of variables has two edges.
struct Graph {
  std::vector<double> diagonal;
  std::vector<Edge> edges;

  int64_t size() const { return std::ssize(diagonal); }
  // That of the edge's variables, given all the others.
  double PartialCorrelation(const Edge& edge) const;
};

// A variable without an edge is one.
int64_t CountComponents(const Graph& graph);

// Each variable's edges, with itself as `first`, in the graph's order.
class Adjacency {
 public:
  explicit Adjacency(const Graph& graph);

  std::span<const Edge> Of(int64_t variable) const {
    return {edges_.begin() + starts_[variable], edges_.begin() + starts_[variable + 1]};
  }

 private:
  std::vector<int64_t> starts_;
  std::vector<Edge> edges_;
};

// The arrays "diagonal", "edges" (pairs of variables, the lower first, sorted) and "values".
Annex ToAnnex(Graph graph);
// The annex has passed CheckGraph.
Graph GraphOf(const Annex& annex);
absl::Status CheckGraph(const Annex& annex, int64_t variables);

// data.names, else the names of the input's columns.
std::vector<std::string> VariableNames(const Model& model);
// Refuses names that repeat, or are not one for each of the variables.
absl::Status CheckNames(std::span<const std::string> names, int64_t variables);

}  // namespace nadir::graphical
