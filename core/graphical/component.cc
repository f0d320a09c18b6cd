#include "core/graphical/component.h"

#include <algorithm>

#include "core/linalg/lapack.h"
#include "core/linalg/parallel.h"

namespace nadir::graphical {
namespace {

// Each in rising order. A search reads a column only at the variables that no search has reached.
std::vector<Indices> ConnectedSets(const Problem& problem, double lambda, const Adjacency& links) {
  std::vector<Indices> sets;
  std::vector<uint8_t> is_reached(problem.size());
  Indices open;
  for (Index j = 0; j < problem.size(); ++j) {
    if (problem.largest[j] > lambda) open.push_back(j);
  }
  for (Index root = 0; root < problem.size(); ++root) {
    if (is_reached[root] != 0) continue;
    Indices& set = sets.emplace_back();
    const auto reach = [&](Index j) {
      if (std::exchange(is_reached[j], 1) == 0) set.push_back(j);
    };
    reach(root);
    for (size_t next = 0; next < set.size(); ++next) {
      const Index j = set[next];
      for (const Edge& link : links.Of(j)) reach(link.second);
      if (problem.largest[j] <= lambda) continue;
      std::erase_if(open, [&](Index i) {
        if (std::abs(problem.covariance(i, j)) > lambda) reach(i);
        return is_reached[i] != 0;
      });
    }
    std::sort(set.begin(), set.end());
  }
  std::stable_sort(sets.begin(), sets.end(),
                   [](const Indices& a, const Indices& b) { return a.size() > b.size(); });
  return sets;
}

}  // namespace

void Problem::Survey() {
  largest.resize(size());
  ForEachRange(size(), static_cast<double>(covariance.size()), [&](Range range) {
    for (Index j = range.begin; j < range.end; ++j) {
      const double* column = &covariance(0, j);
      double most = 0;
#pragma omp simd reduction(max : most)
      for (Index i = 0; i < size(); ++i) most = std::max(most, i == j ? 0 : std::abs(column[i]));
      largest[j] = most;
    }
  });
}

bool Problem::HasOptimum(double lambda) const {
  if (lambda > 0 && penalizes_diagonal) return true;
  if (!(covariance.diagonal().minCoeff() > 0)) return false;
  if (lambda > 0) return true;
  if (is_singular) return false;
  // An eigenvalue that rounding could account for counts as 0.
  Block lowered = covariance;
  lowered.diagonal() *= 1 - 16 * kEpsilon * static_cast<double>(size());
  return FactorIfDefinite(lowered);
}

Component::Component(const Problem& problem, Indices members, double lambda)
    : problem_(&problem), members_(std::move(members)), lambda_(lambda), scales_(size()) {
  for (Index i = 0; i < size(); ++i) {
    const double variance =
        problem.covariance(members_[i], members_[i]) + (problem.penalizes_diagonal ? lambda : 0);
    // Without a variance there is no optimum, and X_ii stays at 1.
    scales_[i] = variance > 0 ? 1 / std::sqrt(variance) : 1;
    offset_ += variance > 0 ? std::log(variance) : -1;
  }
}

Array Component::Column(Index j) const {
  Array column(size());
  for (Index i = 0; i < size(); ++i) column[i] = C(i, j);
  return column;
}

double Component::Shrinkage() const {
  double largest = 0;
  for (const Index j : members_) largest = std::max(largest, problem_->largest[j]);
  return largest > lambda_ ? lambda_ / largest : 1;
}

Array Component::Floor() const {
  const double t = Shrinkage();
  Array floor(size());
  for (Index i = 0; i < size(); ++i)
    floor[i] = t + (1 - t) * (Ridge(i) - problem_->slack[members_[i]] * scales_[i] * scales_[i]);
  return floor;
}

void Component::AddTo(const Graph& own, Graph& whole) const {
  for (Index i = 0; i < size(); ++i)
    whole.diagonal[members_[i]] = own.diagonal[i] * scales_[i] * scales_[i];
  for (const auto& [i, j, value] : own.edges) {
    whole.edges.push_back({static_cast<int32_t>(members_[i]), static_cast<int32_t>(members_[j]),
                           value * scales_[i] * scales_[j]});
  }
}

std::vector<Piece> Split(const Problem& problem, double lambda, const Graph& graph,
                         bool keeps_edges) {
  const Adjacency links(keeps_edges ? graph : Graph{graph.diagonal});
  std::vector<Piece> pieces;
  std::vector<size_t> owners(problem.size());
  std::vector<int32_t> places(problem.size());
  for (Indices& members : ConnectedSets(problem, lambda, links)) {
    Piece piece{Component(problem, std::move(members), lambda)};
    const Component& component = piece.component;
    for (int32_t i = 0; i < component.size(); ++i) {
      const Index j = component.members()[i];
      owners[j] = pieces.size();
      places[j] = i;
      piece.graph.diagonal.push_back(graph.diagonal[j] / std::pow(component.scales()[i], 2));
    }
    pieces.push_back(std::move(piece));
  }
  for (const auto& [i, j, value] : graph.edges) {
    if (owners[i] != owners[j]) continue;
    Piece& piece = pieces[owners[i]];
    const Array& scales = piece.component.scales();
    piece.graph.edges.push_back(
        {places[i], places[j], value / scales[places[i]] / scales[places[j]]});
  }
  return pieces;
}

}  // namespace nadir::graphical
