// Block coordinate ascent on the dual (Banerjee, El Ghaoui and d'Aspremont; Friedman, Hastie and
// Tibshirani), with each column's lasso solved only as well as the last pass calls for.
//
// It begins boldly, and grows more careful whenever W loses its definiteness or progress stops:
// from single precision to double, and then from panels of columns to one nearly exact column at a
// time.
#include "core/graphical/dual_matrix.h"

namespace nadir::graphical {
namespace {

constexpr double kFirstAllowance = 0.02;

enum class Care { kSingle, kDouble, kExact };

class BlockDescent final : public Method {
 public:
  explicit BlockDescent(const MethodStart& start)
      : component_(start.component),
        tolerance_(start.tolerance),
        floor_(component_.Floor().minCoeff()),
        care_(floor_ < 1e-3 ? Care::kDouble : Care::kSingle),
        dual_(start, /*is_single=*/care_ == Care::kSingle) {}

  Progress Step() override {
    const auto count = static_cast<double>(size());
    const ColumnChange total = dual_.Sweep(PanelWidth(), column_work_, NextPace());
    if (total.failed) {
      if (!TakeMoreCare()) return {.stalled = true};
      dual_.StartAfresh();
      change_ = kInfinity;
      allowance_ = kFirstAllowance;
      return {};
    }
    Review(total.square / count);
    column_work_ = total.work / count;
    unchecked_work_ += total.work;
    Progress progress{.worth_checking = gap_ratio_ * change_ <= tolerance_ ||
                                        unchecked_work_ > std::max(4e9, count * count * count / 2)};
    if (total.square <= total.noise || idle_ > (care_ == Care::kExact ? 50 : 8)) {
      progress = {.worth_checking = true, .stalled = !TakeMoreCare()};
      dual_.TurnToDouble();
    } else if (has_been_slow_) {
      Extrapolate(total.work);
    }
    return progress;
  }

  Graph Iterate() const override { return dual_.Primal(); }

  void Learn(double gap) override {
    unchecked_work_ = 0;
    // Far from the optimum, a gap says little about the ones to come.
    if (gap_ratio_ * change_ <= tolerance_)
      gap_ratio_ = std::min(1.5 * gap, 1e3 * tolerance_) / std::max(change_, 1e-300);
  }

 private:
  Index size() const { return component_.size(); }

  // Every few passes, as far as their work pays for a few factorisations.
  void Extrapolate(double work) {
    since_extrapolation_ += std::min(work / std::pow(static_cast<double>(size()), 3), 0.21);
    if (since_extrapolation_ < 1) return;
    since_extrapolation_ = 0;
    if (dual_.Extrapolate()) least_change_ = change_ = kInfinity;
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
    has_been_slow_ |= slow_ > 0;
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
    for (const Regression& regression : dual_.regressions()) {
      sum += 1 / regression.variance;
      least = std::min(least, regression.variance);
    }
    // Before the first pass, W may be as near to singular as its floor allows.
    if (care_ == Care::kExact || (care_ == Care::kDouble && least == 1))
      return {allowance_ / 100, std::min(least, std::abs(floor_))};
    return {allowance_, static_cast<double>(size()) / sum, change_ < 0.1 && idle_ == 0 ? 1.3 : 1};
  }

  const Component& component_;
  double tolerance_;
  double floor_;
  Care care_;
  DualMatrix dual_;
  double change_ = kInfinity;  // The last pass's mean square.
  double least_change_ = kInfinity;
  double allowance_ = kFirstAllowance;
  int idle_ = 0;  // Passes in a row without a new least change.
  int slow_ = 0;  // Passes in a row that lowered it little.
  bool has_been_slow_ = false;
  Index widest_ = kWidestPanel;
  double gap_ratio_ = 10;  // What the gap is expected to be, over the change.
  double column_work_ = 64.0 * static_cast<double>(size());
  double unchecked_work_ = 0;
  double since_extrapolation_ = 0;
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
