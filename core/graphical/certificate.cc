// For a dual point W = X^-1 + D, the gap is
//
//   sum (Penalty |X_ij| - (W - C)_ij X_ij)  +  sum (m - log(1 + m)),
//
// where m runs over the eigenvalues of X D. D is about as sparse as X, so the second sum is cheaper
// to bound, by tr(X D X D) / (2 (1 - max |m|)), than to compute from a factorisation of W.
#include "core/graphical/certificate.h"

#include <algorithm>

#include "core/linalg/interrupt.h"
#include "core/linalg/share_out.h"

namespace nadir::graphical {
namespace {

struct DualStep {
  Graph change;             // D.
  double misalignment = 0;  // The first sum.
};

// Moves the lower triangle of the inverse to the dual point.
DualStep StepToDual(const Component& component, const Graph& x, const Adjacency& links,
                    const Inverse& inverse) {
  const Index size = x.size();
  const int parts = PartsFor(static_cast<double>(size * size));
  std::vector<DualStep> shares(parts);
  std::vector<Vector> pulls(parts, Vector::Zero(size));
  DualStep step{.change = {std::vector<double>(size)}};
  ShareOut(size, parts, [&](int part, Index place) {
    CheckInterrupt();
    const Index j = inverse.order[place];
    double* column = inverse.matrix.column(place);
    Vector& pull = pulls[part];
    for (const Edge& link : links.Of(j)) {
      // The step takes a strong edge to its side of the box in any case.
      const double product = x.diagonal[j] * x.diagonal[link.second];
      pull[link.second] =
          link.value * (link.value * link.value > 1e-4 * product ? 1e3 : 4 / product);
    }
    step.change.diagonal[j] = 1 - std::exchange(column[place], 1);
    for (Index row = place + 1; row < size; ++row) {
      const Index i = inverse.order[row];
      const double center = component.C(i, j);
      const double reach = component.Penalty(i, j);
      const double moved =
          std::min(std::max(column[row] + pull[i], center - reach), center + reach);
      if (moved == column[row]) continue;
      shares[part].change.edges.push_back(
          {static_cast<int32_t>(i), static_cast<int32_t>(j), moved - column[row]});
      column[row] = moved;
    }
    double misalignment = 0;
    for (const auto& [unused, i, value] : links.Of(j)) {
      pull[i] = 0;
      if (inverse.places[i] < place) continue;
      misalignment += component.Penalty(i, j) * std::abs(value) -
                      (column[inverse.places[i]] - component.C(i, j)) * value;
    }
    shares[part].misalignment += 2 * misalignment;
  });
  for (const DualStep& share : shares) {
    step.misalignment += share.misalignment;
    std::vector<Edge>& edges = step.change.edges;
    edges.insert(edges.end(), share.change.edges.begin(), share.change.edges.end());
  }
  return step;
}

struct Factor {
  const Graph& graph;
  const Adjacency& links;

  void AddColumn(Index k, double weight, Vector& sum) const {
    sum[k] += weight * graph.diagonal[k];
    for (const Edge& link : links.Of(k)) sum[link.second] += weight * link.value;
  }
  // Column j of this times `right`.
  void Multiply(const Factor& right, Index j, Vector& product) const {
    product.setZero(graph.size());
    AddColumn(j, right.graph.diagonal[j], product);
    for (const Edge& link : right.links.Of(j)) AddColumn(link.second, link.value, product);
  }
};

// The bound on the second sum, if it costs less than a factorisation and is about as tight.
std::optional<double> BoundCurvature(const Factor& x, const Graph& change) {
  constexpr double kScatterCost = 100;  // In the multiplications of a factorisation.
  const Index size = change.size();
  const double dense_work = std::pow(static_cast<double>(size), 3) / 6;
  std::vector<double> degrees(size);
  for (const Edge& edge : change.edges) ++degrees[edge.first], ++degrees[edge.second];
  double work = static_cast<double>(size * size) / 8;
  for (Index k = 0; k < size; ++k) work += degrees[k] * static_cast<double>(x.links.Of(k).size());
  if (kScatterCost * work > dense_work) return std::nullopt;

  const Adjacency change_links(change);
  const Factor d{change, change_links};
  const int parts = PartsFor(work);
  std::vector<Vector> products(size_t{2} * parts);
  Array squares(size);
  Array sums(size);
  ShareOut(size, parts, [&](int part, Index j) {
    CheckInterrupt();
    x.Multiply(d, j, products[part]);
    d.Multiply(x, j, products[parts + part]);
    squares[j] = products[part].dot(products[parts + part]);
    sums[j] = products[part].lpNorm<1>();
  });
  const double square = std::abs(squares.sum());
  const double largest = std::min(std::sqrt(square), sums.maxCoeff());
  if (!(largest < 0.5)) return std::nullopt;
  return square / (2 * (1 - largest));
}

// What rounding in C and in a factorisation can do to the objective.
double Rounding(const Graph& x) {
  double sum = AsVector(x.diagonal).sum();
  for (const Edge& edge : x.edges) sum += 2 * std::abs(edge.value);
  return 2 * kEpsilon * sum;
}

}  // namespace

Certificate Estimate(const Component& component, const Graph& x, double log_determinant) {
  double value = AsVector(x.diagonal).sum() - log_determinant;
  for (const auto& [i, j, entry] : x.edges)
    value += 2 * (component.C(i, j) * entry + component.Penalty(i, j) * std::abs(entry));
  const Array floor = component.Floor();
  const auto size = static_cast<double>(x.size());
  const double bound = (floor > 0).all() ? floor.log().sum() + size : -kInfinity;
  return {.objective = value + component.offset(), .gap = std::max(value - bound, 0.0) / size};
}

Certificate Certify(const Component& component, const Graph& x, Inverse inverse) {
  // The bound takes the inverse for exact, so X must be far from singular.
  constexpr double kLargestEntry = 1e3;
  Certificate certificate = Estimate(component, x, inverse.log_determinant);
  const auto size = static_cast<double>(x.size());
  const Adjacency links(x);
  const DualStep step = StepToDual(component, x, links, inverse);
  std::optional<double> gap;
  if (std::ranges::max(x.diagonal) < kLargestEntry) gap = BoundCurvature({x, links}, step.change);
  if (gap) {
    *gap += step.misalignment;
  } else if (const std::optional<double> dual = LogDeterminant(inverse.matrix.view())) {
    gap = certificate.objective - component.offset() - (*dual + size);
  }
  if (gap) certificate.gap = std::min(certificate.gap, (std::abs(*gap) + Rounding(x)) / size);
  return certificate;
}

void Accumulate(const Component& component, const Certificate& own, Index variables,
                Certificate& whole) {
  whole.objective += own.objective;
  whole.gap += own.gap * static_cast<double>(component.size()) / static_cast<double>(variables);
}

Certificate Certify(const Problem& problem, double lambda, const Graph& x) {
  Certificate whole{0, 0};
  for (const auto& [component, own] : Split(problem, lambda, x, /*keeps_edges=*/true)) {
    std::optional<Inverse> inverse = Invert(own);
    if (!inverse) return {};
    Accumulate(component, Certify(component, own, *std::move(inverse)), x.size(), whole);
  }
  if (problem.HasOptimum(lambda)) return whole;
  return {.objective = whole.objective, .optimum = Optimum::kUnbounded};
}

}  // namespace nadir::graphical
