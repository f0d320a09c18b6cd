#include "core/graphical/graph.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/api/family.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::graphical {
namespace {

bool Precedes(const Edge& a, const Edge& b) {
  return std::pair(a.first, a.second) < std::pair(b.first, b.second);
}

}  // namespace

double Graph::PartialCorrelation(const Edge& edge) const {
  return -edge.value / std::sqrt(diagonal[edge.first]) / std::sqrt(diagonal[edge.second]);
}

int64_t CountComponents(const Graph& graph) {
  std::vector<int64_t> leaders(graph.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader = [&](int64_t j) {
    while (leaders[j] != j) j = leaders[j] = leaders[leaders[j]];
    return j;
  };
  int64_t count = graph.size();
  for (const Edge& edge : graph.edges) {
    const int64_t first = leader(edge.first);
    const int64_t second = leader(edge.second);
    leaders[first] = second;
    count -= first != second ? 1 : 0;
  }
  return count;
}

Adjacency::Adjacency(const Graph& graph)
    : starts_(graph.size() + 1), edges_(2 * graph.edges.size()) {
  for (const Edge& edge : graph.edges) {
    ++starts_[edge.first + 1];
    ++starts_[edge.second + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int64_t> next = starts_;
  for (const Edge& edge : graph.edges) {
    edges_[next[edge.first]++] = edge;
    edges_[next[edge.second]++] = {edge.second, edge.first, edge.value};
  }
}

Annex ToAnnex(Graph graph) {
  // Turning every edge round sorts them by their other end, in linear time.
  for (int turn = 0; turn < 2; ++turn) {
    const Adjacency adjacency(graph);
    graph.edges.clear();
    for (int64_t j = 0; j < graph.size(); ++j) {
      for (const Edge& edge : adjacency.Of(j)) {
        if ((edge.second > j) == (turn == 1)) graph.edges.push_back(edge);
      }
    }
  }
  std::vector<float> pairs;
  std::vector<double> values;
  for (const Edge& edge : graph.edges) {
    pairs.insert(pairs.end(), {static_cast<float>(edge.first), static_cast<float>(edge.second)});
    values.push_back(edge.value);
  }
  return {.arrays = {{"diagonal", Tensor::Of(std::move(graph.diagonal))},
                     {"edges", Tensor::Of(std::move(pairs), {std::ssize(graph.edges), 2})},
                     {"values", Tensor::Of(std::move(values))}}};
}

Graph GraphOf(const Annex& annex) {
  const std::span<const double> diagonal = annex.Find("diagonal")->As<double>();
  const std::span<const float> pairs = annex.Find("edges")->As<float>();
  const std::span<const double> values = annex.Find("values")->As<double>();
  Graph graph{{diagonal.begin(), diagonal.end()}, std::vector<Edge>(values.size())};
  for (size_t k = 0; k < values.size(); ++k) {
    graph.edges[k] = {static_cast<int32_t>(pairs[2 * k]), static_cast<int32_t>(pairs[2 * k + 1]),
                      values[k]};
  }
  return graph;
}

absl::Status CheckGraph(const Annex& annex, int64_t variables) {
  const Tensor* diagonal = annex.Find("diagonal");
  const Tensor* pairs = annex.Find("edges");
  const Tensor* values = annex.Find("values");
  NADIR_RETURN_IF_ERROR(Require(diagonal && pairs && values &&
                                    std::ssize(diagonal->As<double>()) == variables &&
                                    std::ssize(pairs->As<float>()) == 2 * values->size() &&
                                    pairs->size() == 2 * std::ssize(values->As<double>()) &&
                                    diagonal->IsFinite() && values->IsFinite(),
                                "the arrays of a precision matrix do not agree"));
  const auto is_variable = [&](float end) { return end >= 0 && end < variables; };
  NADIR_RETURN_IF_ERROR(
      Require(std::ranges::all_of(pairs->As<float>(), is_variable), "an edge has no variable"));
  const Graph graph = GraphOf(annex);
  NADIR_RETURN_IF_ERROR(Require(
      std::ranges::all_of(graph.edges, [](const Edge& e) { return e.first < e.second; }) &&
          std::ranges::adjacent_find(graph.edges, std::not_fn(Precedes)) == graph.edges.end(),
      "the edges are out of order"));
  const auto is_proper = [&](const Edge& e) { return std::abs(graph.PartialCorrelation(e)) < 2; };
  return Require(std::ranges::all_of(graph.diagonal, [](double entry) { return entry > 0; }) &&
                     std::ranges::all_of(graph.edges, is_proper),
                 "a precision matrix is not positive definite");
}

std::vector<std::string> VariableNames(const Model& model) {
  return model.spec.data.names.empty() ? model.encoding.FeatureNames() : model.spec.data.names;
}

absl::Status CheckNames(std::span<const std::string> names, int64_t variables) {
  if (!names.empty() && std::ssize(names) != variables) {
    return OptionError(
        "names", fmt::format("gives {} for {}; give one for each variable, in order, "
                             "and none for a column that is left out",
                             Counted(std::ssize(names), "name"), Counted(variables, "variable")));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (name.empty()) return OptionError("names", "a name is empty");
    if (!seen.insert(name).second)
      return OptionError("names", fmt::format("{} is given twice", Quoted(name)));
  }
  return absl::OkStatus();
}

}  // namespace nadir::graphical
