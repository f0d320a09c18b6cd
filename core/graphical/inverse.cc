#include "core/graphical/inverse.h"

#include <algorithm>
#include <bit>

#include "core/linalg/interrupt.h"
#include "core/linalg/lapack.h"
#include "core/linalg/lines.h"
#include "core/linalg/parallel.h"

namespace nadir::graphical {
namespace {

// A dense column costs as much as a sparse one that is this many times shorter.
constexpr Index kSparseCost = 24;

// The graph of the variables that are left, as a row of bits for each.
class Remainder {
 public:
  explicit Remainder(const Graph& graph)
      : words_((graph.size() + 63) / 64), bits_(words_ * graph.size()), degrees_(graph.size()) {
    for (const Edge& edge : graph.edges) {
      for (const auto& [i, j] : {std::pair(edge.first, edge.second), {edge.second, edge.first}}) {
        Flip(i, j);
        ++degrees_[i];
      }
    }
  }

  Index Sparsest() const {
    const int32_t least = degrees_.empty() ? 0 : std::ranges::min(degrees_);
    return std::ranges::find(degrees_, least) - degrees_.begin();
  }
  Index Degree(Index j) const { return degrees_[j]; }
  bool IsLeft(Index j) const { return degrees_[j] != kGone; }

  // Joins the variable's neighbours to each other, and returns them.
  Indices Eliminate(Index j) {
    Indices neighbours;
    const uint64_t* own = &bits_[j * words_];
    for (Index w = 0; w < words_; ++w) {
      for (uint64_t word = own[w]; word != 0; word &= word - 1)
        neighbours.push_back(64 * w + std::countr_zero(word));
    }
    for (const Index i : neighbours) {
      uint64_t* row = &bits_[i * words_];
      int32_t degree = -2;
      for (Index w = 0; w < words_; ++w) degree += std::popcount(row[w] |= own[w]);
      Flip(i, i);
      Flip(i, j);
      degrees_[i] = degree;
    }
    degrees_[j] = kGone;
    return neighbours;
  }

 private:
  static constexpr int32_t kGone = INT32_MAX;

  void Flip(Index i, Index j) { bits_[i * words_ + j / 64] ^= uint64_t{1} << j % 64; }

  Index words_;
  std::vector<uint64_t> bits_;
  std::vector<int32_t> degrees_;
};

// A variable as a regression on later ones.
struct Elimination {
  Indices places;  // Rising.
  Vector weights;
  double pivot = 0;
};

// Sets the order and the places, and returns the sparse columns' patterns.
std::vector<Elimination> Arrange(const Graph& graph, Inverse& inverse) {
  std::vector<Elimination> steps;
  Remainder remainder(graph);
  for (Index left = graph.size(); left > 0; --left) {
    CheckInterrupt();
    const Index j = remainder.Sparsest();
    if (kSparseCost * remainder.Degree(j) > left) break;
    inverse.order.push_back(j);
    steps.push_back({remainder.Eliminate(j)});
  }
  for (Index j = 0; j < graph.size(); ++j) {
    if (remainder.IsLeft(j)) inverse.order.push_back(j);
  }
  inverse.places.resize(graph.size());
  for (Index k = 0; k < graph.size(); ++k) inverse.places[inverse.order[k]] = k;
  for (Elimination& step : steps) {
    for (Index& place : step.places) place = inverse.places[place];
    std::sort(step.places.begin(), step.places.end());
  }
  return steps;
}

void FillLowerTriangle(const Graph& graph, Inverse& inverse) {
  const Index size = graph.size();
  inverse.matrix = Square<double>(size);
  auto matrix = inverse.matrix.view();
  ForEachRange(size, static_cast<double>(matrix.size()), [&](Range range) {
    for (Index k = range.begin; k < range.end; ++k) {
      matrix.col(k).setZero();
      matrix(k, k) = graph.diagonal[inverse.order[k]];
    }
  });
  for (const Edge& edge : graph.edges) {
    const auto [column, row] = std::minmax(inverse.places[edge.first], inverse.places[edge.second]);
    matrix(row, column) = edge.value;
  }
}

// Given the inverse from k + 1 on: a regression's covariances follow from those of its regressors.
void AddVariable(Index k, const Elimination& step, const Square<double>& square) {
  auto matrix = square.view();
  const Index later = square.size() - k - 1;
  std::vector<const double*> columns;
  columns.reserve(step.places.size());
  for (const Index place : step.places) columns.push_back(square.column(place));
  auto own = matrix.col(k).tail(later);
  own.setZero();
  AddCombinations<double>(columns, k + 1, step.weights, own);
  matrix.row(k).tail(later) = own.transpose();
  matrix(k, k) = 1 / step.pivot;
  for (Index a = 0; a < step.weights.size(); ++a)
    matrix(k, k) += step.weights[a] * matrix(step.places[a], k);
}

}  // namespace

std::optional<double> LogDeterminant(BlockRef symmetric) {
  if (!FactorIfDefinite(symmetric)) return std::nullopt;
  return 2 * symmetric.diagonal().array().log().sum();
}

std::optional<Inverse> Invert(const Graph& graph, absl::FunctionRef<void(double)> on_definite) {
  Inverse inverse;
  std::vector<Elimination> steps = Arrange(graph, inverse);
  FillLowerTriangle(graph, inverse);
  auto matrix = inverse.matrix.view();
  for (Index k = 0; k < std::ssize(steps); ++k) {
    CheckInterrupt();
    auto& [places, weights, pivot] = steps[k];
    pivot = matrix(k, k);
    if (!std::isnormal(pivot) || pivot < 0) return std::nullopt;
    inverse.log_determinant += std::log(pivot);
    weights.resize(std::ssize(places));
    for (Index a = 0; a < weights.size(); ++a) weights[a] = -matrix(places[a], k) / pivot;
    for (Index a = 0; a < weights.size(); ++a) {
      for (Index b = a; b < weights.size(); ++b)
        matrix(places[b], places[a]) -= pivot * weights[a] * weights[b];
    }
  }
  const Index dense = graph.size() - std::ssize(steps);
  const std::optional<double> rest = LogDeterminant(matrix.bottomRightCorner(dense, dense));
  if (!rest) return std::nullopt;
  inverse.log_determinant += *rest;
  on_definite(inverse.log_determinant);
  InvertFromFactor(matrix.bottomRightCorner(dense, dense));
  for (Index k = std::ssize(steps) - 1; k >= 0; --k) {
    CheckInterrupt();
    AddVariable(k, steps[k], inverse.matrix);
  }
  return inverse;
}

}  // namespace nadir::graphical
