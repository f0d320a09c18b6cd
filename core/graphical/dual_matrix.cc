#include "core/graphical/dual_matrix.h"

#include <random>

#include "core/graphical/sweeper.h"

namespace nadir::graphical {
namespace {

// Neighbours in the input tend to be neighbours in the graph, and should not share a panel.
Indices Shuffled(Index size) {
  Indices order = Consecutive(size);
  std::minstd_rand random;
  for (Index k = size; k > 1; --k) std::swap(order[k - 1], order[random() % k]);
  return order;
}

}  // namespace

DualMatrix::DualMatrix(const MethodStart& start, bool is_single)
    : component_(start.component),
      order_(Shuffled(size())),
      regressions_(size()),
      is_single_(is_single) {
  start.inverse == nullptr ? StartCold() : StartWarm(start);
}

DualMatrix::~DualMatrix() = default;

Graph DualMatrix::Primal() const {
  Graph lower{std::vector<double>(size())};
  for (Index j = 0; j < size(); ++j) {
    const auto& [variables, coefficients, variance] = regressions_[j];
    lower.diagonal[j] = 1 / variance;
    for (size_t a = 0; a < variables.size(); ++a) {
      lower.edges.push_back(
          {variables[a], static_cast<int32_t>(j), -coefficients[a] / (2 * variance)});
    }
  }
  const Adjacency halves(lower);
  Graph x{std::vector<double>(size())};
  std::vector<double> sums(size());
  for (Index j = 0; j < size(); ++j) {
    x.diagonal[order_[j]] = lower.diagonal[j];
    for (const Edge& half : halves.Of(j)) sums[half.second] += half.value;
    for (const Edge& half : halves.Of(j)) {
      const double value = std::exchange(sums[half.second], 0);
      if (value == 0 || half.second < j) continue;
      x.edges.push_back(
          {static_cast<int32_t>(order_[j]), static_cast<int32_t>(order_[half.second]), value});
    }
  }
  return x;
}

ColumnChange DualMatrix::Sweep(Index width, double work, const Pace& pace) {
  return single_ ? single_->Sweep(width, work, pace, regressions_)
                 : double_->Sweep(width, work, pace, regressions_);
}

bool DualMatrix::Extrapolate() {
  Block now(size(), size());
  for (Index j = 0; j < size(); ++j) now.col(j) = Column(j);
  const Array roots = Roots();
  const auto beyond = [&](double length, Index j, const Array& c) {
    Array column = now.col(j) + length * (now.col(j) - trail_.col(j));
    for (Index i = 0; i < size(); ++i) column[i] = Clip(column[i], c[i], roots[i] * roots[j]);
    column[j] = 1;
    return column;
  };
  const auto height = [&](double length) {
    Block w(size(), size());
    for (Index j = 0; j < size(); ++j) w.col(j) = beyond(length, j, Centers(j));
    return LogDeterminant(w).value_or(-kInfinity);
  };
  double best = 0;
  double highest = trail_.size() > 0 ? height(0) : 0;
  for (double length = 0.5; trail_.size() > 0 && length < 1e6; length *= 2) {
    const double found = height(length);
    if (!(found > highest + 1e-13 * static_cast<double>(size()))) break;
    highest = found, best = length;
  }
  if (best > 0) Fill([&](Index j, const Array& c) { return beyond(best, j, c); });
  trail_ = std::move(now);
  return best > 0;
}

void DualMatrix::TurnToDouble() {
  if (!std::exchange(is_single_, false)) return;
  const auto old = std::move(single_);
  Fill([&](Index j, const Array& /*c*/) { return old->Column(j); });
}

void DualMatrix::StartAfresh() {
  is_single_ = false;
  regressions_.assign(size(), {});
  trail_.resize(0, 0);
  StartCold();
}

Array DualMatrix::Roots() const {
  return std::sqrt(component_.lambda()) * Gather(component_.scales(), order_);
}

Array DualMatrix::Centers(Index j) const { return Gather(component_.Column(order_[j]), order_); }

Array DualMatrix::Column(Index j) const {
  return single_ ? single_->Column(j) : double_->Column(j);
}

void DualMatrix::Fill(absl::FunctionRef<Array(Index, const Array&)> w) {
  const auto columns = [&](Index j) {
    Array c = Centers(j);
    Array values = w(j, c);
    return std::pair(std::move(c), std::move(values));
  };
  single_.reset();
  double_.reset();
  if (is_single_) {
    single_ = std::make_unique<Sweeper<float>>(Roots(), columns);
  } else {
    double_ = std::make_unique<Sweeper<double>>(Roots(), columns);
  }
}

void DualMatrix::StartCold() {
  const double kept = 1 - component_.Shrinkage();
  Fill([&](Index /*j*/, const Array& c) -> Array { return kept * c; });
}

// With V the inverse of X, rescaled to the diagonal that its lambda asks for, every W on the way
// from S to V is positive definite. This one is the last within the box.
void DualMatrix::StartWarm(const MethodStart& start) {
  const Inverse& inverse = *start.inverse;
  const auto v = inverse.matrix.view();
  const double fall = std::max(start.lambda / component_.lambda(), 1.0);
  Array scales(size());
  for (Index k = 0; k < size(); ++k)
    scales[k] = std::sqrt((1 + (fall - 1) * component_.Ridge(inverse.order[k])) / v(k, k));
  double stretch = fall;
  for (Index l = 0; l < size(); ++l) {
    const Index j = inverse.order[l];
#pragma omp simd reduction(max : stretch)
    for (Index k = l + 1; k < size(); ++k) {
      const Index i = inverse.order[k];
      const double distance = std::abs(v(k, l) * scales[k] * scales[l] - component_.C(i, j));
      stretch = std::max(stretch, distance / component_.Penalty(i, j));
    }
  }
  Indices rows(size());
  Indices places(size());
  for (Index i = 0; i < size(); ++i) {
    rows[i] = inverse.places[order_[i]];
    places[order_[i]] = i;
  }
  const double share = 1 / stretch;
  Fill([&](Index j, const Array& c) -> Array {
    const Vector column = v.col(rows[j]).array() * scales * scales[rows[j]];
    return c + share * (Gather(column, rows).array() - c);
  });
  const Adjacency links(start.x);
  for (Index j = 0; j < size(); ++j) {
    Regression& regression = regressions_[places[j]];
    regression.variance = 1 / start.x.diagonal[j];
    for (const Edge& link : links.Of(j)) {
      regression.variables.push_back(static_cast<int32_t>(places[link.second]));
      regression.coefficients.push_back(-link.value * regression.variance);
    }
  }
}

}  // namespace nadir::graphical
