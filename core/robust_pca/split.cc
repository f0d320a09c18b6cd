#include "core/robust_pca/split.h"

#include "core/linalg/interrupt.h"
#include "core/robust_pca/family.h"
#include "core/types/catalogue.h"

namespace nadir {
namespace {

Tensor InSingle(const Tensor& tensor) {
  const std::span<const double> values = tensor.As<double>();
  return Tensor::Of(std::vector<float>(values.begin(), values.end()), tensor.shape);
}

}  // namespace

LowRankAndSparse::LowRankAndSparse(const Spec& spec, ObservedMatrix matrix)
    : is_transposed_(matrix.transpose.rows() <= matrix.transpose.cols()),
      known_(matrix.known),
      delta_(spec.linear.delta.value_or(0)),
      wants_exact_dual_(Tolerance(spec) < 1e-4 || spec.linear.delta),
      loss_{.targets = is_transposed_ ? std::move(matrix.transpose)
                                      : Block(matrix.transpose.transpose())} {
  loss_.bound = spec.linear.lambda.empty()
                    ? 1 / std::sqrt(static_cast<double>(loss_.targets.cols()))
                    : spec.linear.lambda.front();
  loss_.softness = delta_ / loss_.bound;
}

bool LowRankAndSparse::Suits(const Fit& fit) const {
  const Index few = loss_.targets.rows();
  const Index many = loss_.targets.cols();
  const Tensor& sparse = *fit.annex.Find("sparse");
  return is_transposed_ ? sparse.HasShape({many, few}) : sparse.HasShape({few, many});
}

LowRankEstimate LowRankAndSparse::Zero() const {
  return {EmptySvd(loss_.targets.rows(), loss_.targets.cols())};
}

LowRankEstimate LowRankAndSparse::EstimateOf(const Fit& fit) const {
  const auto part = [&](const char* name) { return TransposedBlock(*fit.annex.Find(name)); };
  Svd x{part("u").transpose(), part("s").transpose(), part("v").transpose()};
  if (is_transposed_) return {Transposed(std::move(x)), part("dual")};
  return {std::move(x), part("dual").transpose()};
}

LowRankEstimate LowRankAndSparse::EstimateAt(const Point& point) const {
  return nadir::EstimateAt(point, loss_.targets.rows(), loss_.targets.cols());
}

Tensor LowRankAndSparse::ToTensor(Block matrix) const {
  return TransposedTensor(is_transposed_ ? std::move(matrix) : Block(matrix.transpose()));
}

Fit LowRankAndSparse::FitOf(LowRankEstimate estimate) const {
  const InterruptScope uninterrupted(nullptr);
  Block sparse = Expand(estimate.x);
  Block& dual = estimate.dual;
  if (dual.size() == 0 && delta_ > 0)
    dual = loss_.Slopes(Flat(sparse), 0).reshaped(sparse.rows(), sparse.cols());
  if (dual.size() == 0) dual.setZero(sparse.rows(), sparse.cols());
  double outliers = 0;
  for (Index k = 0; k < sparse.size(); ++k) {
    const double residual = loss_.targets(k) - sparse(k);
    const double size = EntryRule<double>::Excess(residual, delta_);
    sparse(k) = size > 0 ? std::copysign(size, residual) : 0;
    outliers += IsOutlier(sparse(k), dual(k), lambda()) ? 1 : 0;
  }
  const Svd x = is_transposed_ ? Transposed(std::move(estimate.x)) : std::move(estimate.x);
  const Tensor exact_dual = ToTensor(std::move(dual));
  return {.lambda = lambda(),
          .quantities = {{"rank", static_cast<double>(x.rank())},
                         {"known", static_cast<double>(known_)},
                         {"outliers", outliers}},
          .annex = {.arrays = {{"u", TransposedTensor(x.u.transpose())},
                               {"s", Tensor::Of(std::vector(x.s.begin(), x.s.end()))},
                               {"v", TransposedTensor(x.v.transpose())},
                               {"sparse", ToTensor(std::move(sparse))},
                               {"dual", wants_exact_dual_ ? exact_dual : InSingle(exact_dual)}}}};
}

}  // namespace nadir
