#include "core/margin/linear_svm.h"

#include "core/margin/band_system.h"
#include "core/margin/composite_method.h"
#include "core/margin/margin_method.h"
#include "core/margin/sparse_handover.h"

namespace nadir {
namespace {

// From this share of the cells, a dense copy of sparse rows is the faster.
constexpr double kDenseShare = 0.25;

class LinearProblem final : public BinaryProblem {
 public:
  LinearProblem(const Features& features, TwoClasses classes, const SvmSettings& settings)
      : form_(features, std::move(classes), settings) {}

  std::string_view Fastest(double lambda) const override {
    constexpr Index kNarrow = 64;
    constexpr Index kManyColumns = 1000;
    const SvmSettings& settings = form_.settings();
    const SignedRows& matrix = form_.matrix();
    if (settings.is_l1 && lambda > 0 && matrix.IsSparse() && matrix.features() > kManyColumns)
      return "primal-coordinate";
    if (settings.is_l1) return FactoringMethod(settings);
    return matrix.features() <= kNarrow ? "primal-newton" : "coordinate-newton";
  }

  std::unique_ptr<Algorithm> MakeAlgorithm(std::string_view name, const Start& start) override {
    if (name == "dual-coordinate")
      return MakeDualCoordinate(form_, form_.Read(start.point), start.seed);
    if (name == "primal-newton") return MakePrimalNewton(form_, form_.Read(start.point));
    if (name == "primal-coordinate") return MakeSparseHandover(form_, form_.Read(start.point));
    if (name == "coordinate-newton")
      return MakeCoordinateNewton(form_, form_.Read(start.point), start.seed);
    return MakeCompositeMethod(name, form_, start);
  }

  Certificate Certify(const Point& point, double lambda) override {
    return form_.Certify(form_.Read(point), lambda);
  }

  Vector Scores(const Point& point) override {
    return form_.matrix().signs() * form_.Margins(form_.Read(point).x);
  }

 private:
  MarginForm form_;
};

// Dense by rows, or sparse with doubles.
Features Settled(Features features) {
  auto* sparse = std::get_if<SparseMatrix>(&features.matrix);
  if (sparse == nullptr) return features;
  const auto own = [&]<class T>(std::vector<T> values) {
    const auto owner = std::make_shared<const std::vector<T>>(std::move(values));
    features.owners.push_back(owner);
    return std::span<const T>(*owner);
  };
  const double cells = static_cast<double>(features.rows) * static_cast<double>(features.columns);
  if (static_cast<double>(sparse->indices.size()) >= kDenseShare * cells) {
    const auto fill = [&]<class T>(std::span<const T> values) -> Values {
      std::vector<T> dense(features.rows * features.columns);
      for (Index i = 0; i < features.rows; ++i) {
        for (Index k = sparse->row_starts[i]; k < sparse->row_starts[i + 1]; ++k)
          dense[i * features.columns + sparse->indices[k]] = values[k];
      }
      return own(std::move(dense));
    };
    features.matrix = DenseMatrix{features.columns, false, std::visit(fill, sparse->values)};
  } else if (const auto* floats = std::get_if<std::span<const float>>(&sparse->values)) {
    sparse->values = own(std::vector<double>(floats->begin(), floats->end()));
  }
  return features;
}

class LinearRows final : public PreparedRows {
 public:
  LinearRows(const Features& features, const SvmSettings& settings)
      : features_(Settled(features)), settings_(settings) {}

  std::unique_ptr<BinaryProblem> Pose(TwoClasses classes) const override {
    return std::make_unique<LinearProblem>(features_, std::move(classes), settings_);
  }

 private:
  Features features_;
  SvmSettings settings_;
};

}  // namespace

std::unique_ptr<PreparedRows> PrepareLinearRows(const Features& features,
                                                const SvmSettings& settings) {
  return std::make_unique<LinearRows>(features, settings);
}

double MarginBytes(double rows, double columns, double entries, const SvmSettings& settings) {
  const double cells = rows * columns;
  const bool is_dense = entries >= kDenseShare * cells;
  const double settled = entries < cells ? 8 * (is_dense ? cells : entries) : 0;
  // Rows in single precision, or the design of a Composite.
  const double copy = (settings.is_l1 ? 3 : 1) * (is_dense ? 4 * cells : 8 * entries);
  const double size = std::min<double>({1.25 * rows, columns, BandSystem::kLargestFactor}) + 200;
  return settled + settings.side_by_side * (copy + 40 * size * size + 260 * rows + 140 * columns);
}

}  // namespace nadir
