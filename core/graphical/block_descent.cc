// Block coordinate ascent on the dual (Banerjee, El Ghaoui and d'Aspremont; Friedman, Hastie and
// Tibshirani), with each column's lasso solved only as well as the last pass calls for.
//
// It begins boldly, and grows more careful whenever W loses its definiteness or progress stops:
// from single precision to double, and then from panels of columns to one nearly exact column at a
// time.
#include <random>
#include <variant>

#include "core/graphical/method.h"
#include "core/graphical/sweeper.h"

namespace nadir::graphical {
namespace {

constexpr double kFirstAllowance = 0.02;

enum class Care { kSingle, kDouble, kExact };

// Neighbours in the input tend to be neighbours in the graph, and should not share a panel.
Indices Shuffled(Index size) {
  Indices order = Consecutive(size);
  std::minstd_rand random;
  for (Index k = size; k > 1; --k) std::swap(order[k - 1], order[random() % k]);
  return order;
}

class BlockDescent final : public Method {
 public:
  explicit BlockDescent(const MethodStart& start)
      : component_(start.component),
        tolerance_(start.tolerance),
        order_(Shuffled(size())),
        regressions_(size()) {
    if (component_.Floor().minCoeff() < 1e-3) care_ = Care::kDouble;
    start.inverse == nullptr ? StartCold() : StartWarm(start);
  }

  Progress Step() override {
    const auto count = static_cast<double>(size());
    const ColumnChange total = std::visit(
        [&](auto& sweeper) {
          return sweeper->Sweep(PanelWidth(), column_work_, NextPace(), regressions_);
        },
        sweeper_);
    if (total.failed) {
      if (!TakeMoreCare()) return {.stalled = true};
      StartCold();
      return {};
    }
    Review(total.square / count);
    column_work_ = total.work / count;
    unchecked_work_ += total.work;
    Progress progress{.worth_checking = gap_ratio_ * change_ <= tolerance_ ||
                                        unchecked_work_ > std::max(4e9, count * count * count / 2)};
    if (total.square <= total.noise || idle_ > (care_ == Care::kExact ? 50 : 8)) {
      progress = {.worth_checking = true, .stalled = !TakeMoreCare()};
      if (care_ == Care::kDouble) {
        const auto single = std::move(std::get<0>(sweeper_));
        Fill([&](Index j, const Array& /*c*/) { return single->Column(j); });
      }
    }
    return progress;
  }

  // The mean of each entry's two estimates.
  Graph Iterate() const override {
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

  void Learn(double gap) override {
    unchecked_work_ = 0;
    // Far from the optimum, a gap says little about the ones to come.
    if (gap_ratio_ * change_ <= tolerance_)
      gap_ratio_ = std::min(1.5 * gap, 1e3 * tolerance_) / std::max(change_, 1e-300);
  }

 private:
  Index size() const { return component_.size(); }

  // Column j of W is w(j, that of C), by places in the order.
  void Fill(absl::FunctionRef<Array(Index, const Array&)> w) {
    const Array roots = std::sqrt(component_.lambda()) * Gather(component_.scales(), order_);
    const auto columns = [&](Index j) {
      Array c = Gather(component_.Column(order_[j]), order_);
      Array values = w(j, c);
      return std::pair(std::move(c), std::move(values));
    };
    sweeper_ = {};
    if (care_ == Care::kSingle) {
      sweeper_ = std::make_unique<Sweeper<float>>(roots, columns);
    } else {
      sweeper_ = std::make_unique<Sweeper<double>>(roots, columns);
    }
  }

  void StartCold() {
    const double kept = 1 - component_.Shrinkage();
    Fill([&](Index /*j*/, const Array& c) -> Array { return kept * c; });
    regressions_.assign(size(), {});
    change_ = kInfinity;
    allowance_ = kFirstAllowance;
  }

  // With V the inverse of X, rescaled to the diagonal that its lambda asks for, every W on the way
  // from S to V is positive definite. This one is the last within the box.
  void StartWarm(const MethodStart& start) {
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

  bool TakeMoreCare() {
    if (care_ == Care::kExact) return false;
    care_ = care_ == Care::kSingle ? Care::kDouble : Care::kExact;
    least_change_ = kInfinity;
    idle_ = 0;
    return true;
  }

  // Slow progress may come from a panel's columns working against each other, and none from lassos
  // that are too rough.
  void Review(double change) {
    slow_ = change > 0.7 * change_ ? slow_ + 1 : 0;
    if (slow_ % 3 == 2) widest_ = std::max<Index>(PanelWidth() / 2, size() > 1000 ? 8 : 2);
    idle_ = change < 0.99 * least_change_ ? 0 : idle_ + 1;
    allowance_ = std::min(allowance_ * (idle_ > 0 ? 0.25 : 1), 0.005 * change);
    least_change_ = std::min(least_change_, change_ = change);
  }

  // Wide enough to be worth sharing out, and a small share of the columns.
  Index PanelWidth() const {
    if (care_ == Care::kExact) return 1;
    const double wanted = std::max(1e6 / column_work_, size() > 1000 ? 16.0 : 4.0);
    Index width = 1;
    while (width < widest_ && static_cast<double>(width) < wanted && 24 * width <= size())
      width *= 2;
    return width;
  }

  Pace NextPace() const {
    double sum = 0;
    double least = 1;
    for (const Regression& regression : regressions_) {
      sum += 1 / regression.variance;
      least = std::min(least, regression.variance);
    }
    if (care_ == Care::kExact) return {allowance_ / 100, least};
    return {allowance_, static_cast<double>(size()) / sum, change_ < 0.1 && idle_ == 0 ? 1.3 : 1};
  }

  const Component& component_;
  double tolerance_;
  Indices order_;  // The variable at each place of W.
  std::vector<Regression> regressions_;
  Care care_ = Care::kSingle;
  std::variant<std::unique_ptr<Sweeper<float>>, std::unique_ptr<Sweeper<double>>> sweeper_;
  double change_ = kInfinity;  // The last pass's mean square.
  double least_change_ = kInfinity;
  double allowance_ = kFirstAllowance;
  int idle_ = 0;  // Passes in a row without a new least change.
  int slow_ = 0;
  Index widest_ = Sweeper<float>::kWidestPanel;
  double gap_ratio_ = 10;  // What the gap is expected to be, over the change.
  double column_work_ = 64.0 * static_cast<double>(size());
  double unchecked_work_ = 0;
};

// Without a penalty the box is the point C, and one pass would only invert it.
class Unpenalized final : public Method {
 public:
  explicit Unpenalized(const MethodStart& start) : component_(start.component), x_(start.x) {}

  Progress Step() override {
    const Index size = component_.size();
    Graph c{std::vector<double>(size, 1)};
    for (int32_t j = 0; j < size; ++j) {
      for (int32_t i = j + 1; i < size; ++i) c.edges.push_back({i, j, component_.C(i, j)});
    }
    if (const std::optional<Inverse> inverse = Invert(c)) {
      const auto matrix = inverse->matrix.view();
      for (Index j = 0; j < size; ++j)
        c.diagonal[j] = matrix(inverse->places[j], inverse->places[j]);
      for (auto& [i, j, value] : c.edges) value = matrix(inverse->places[i], inverse->places[j]);
      std::erase_if(c.edges, [](const Edge& edge) { return edge.value == 0; });
      x_ = std::move(c);
    }
    return {.stalled = true};
  }
  Graph Iterate() const override { return x_; }
  void Learn(double /*gap*/) override {}

 private:
  const Component& component_;
  Graph x_;
};

}  // namespace

std::unique_ptr<Method> MakeBlockDescent(const MethodStart& start) {
  if (start.component.lambda() == 0) return std::make_unique<Unpenalized>(start);
  return std::make_unique<BlockDescent>(start);
}

}  // namespace nadir::graphical
