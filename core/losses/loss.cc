#include "core/losses/loss.h"

#include "core/losses/huber.h"
#include "core/losses/logistic.h"
#include "core/losses/multinomial.h"
#include "core/losses/poisson.h"
#include "core/losses/quantile.h"
#include "core/losses/row_losses.h"
#include "core/losses/sliced.h"
#include "core/losses/squared.h"
#include "core/types/catalogue.h"

namespace nadir {

Block Curvature::Times(const Block& directions) const {
  Block product = diagonal.cwiseProduct(directions);
  if (coupling.size() > 0) {
    const Block coupled = coupling.cwiseProduct(directions);
    const Vector total = coupled.rowwise().sum();
    for (Index k = 0; k < product.cols(); ++k) {
      product.col(k) -= coupling.col(k).cwiseProduct(total - coupled.col(k));
    }
  }
  return product;
}

double Loss::Value(const Block& scores, Block* slopes) const {
  return (weights_ * RowValues(scores, slopes)).sum();
}

Array Loss::PerWeight(const Block& duals, Index output) const {
  return duals.col(output).array() / weights_.max(std::numeric_limits<double>::min());
}

Array Loss::XLogX(const Array& values) {
  return values * values.max(std::numeric_limits<double>::min()).log();
}

// Halley's method triples the digits at each step, from a start within 0.6 of the root.
Array Loss::LogOmega(const Array& values) {
  Array q = values.min(values.max(1).log());
  Array power;
  for (int step = 0; step < 3; ++step) {
    power = q.max(-700).exp();
    const auto newton = (q + power - values) / (1 + power);
    q -= newton / (1 - newton * power / (2 + 2 * power));
  }
  return q;
}

namespace {

std::unique_ptr<Loss> MakeWholeLoss(const Spec& spec, Array response, Array weights,
                                    Index classes) {
  const auto make = [&]<class Kind>(std::type_identity<Kind>, auto... parameters) {
    return std::make_unique<Kind>(std::move(response), std::move(weights), parameters...);
  };
  const std::string& name = spec.problem;
  if (name == "logistic") return make(std::type_identity<LogisticLoss>());
  if (name == "multinomial") return make(std::type_identity<MultinomialLoss>(), classes);
  if (name == "poisson") return make(std::type_identity<PoissonLoss>());
  if (name == "huber") return make(std::type_identity<HuberLoss>(), spec.linear.delta.value_or(1));
  if (name == "lad") return make(std::type_identity<QuantileLoss>(), 1.0, 1.0);
  if (name == "quantile") {
    const double tau = spec.linear.tau.value_or(0.5);
    return make(std::type_identity<QuantileLoss>(), tau, 1 - tau);
  }
  return make(std::type_identity<SquaredLoss>());
}

}  // namespace

std::unique_ptr<Loss> MakeLoss(const Spec& spec, Array response, Array weights, Index classes) {
  const auto make = [&](Array some_response, Array some_weights) {
    return MakeWholeLoss(spec, std::move(some_response), std::move(some_weights), classes);
  };
  // Only exponentials and logarithms cost enough to be worth slicing.
  if (IsLocationLoss(spec) || response.size() <= 2 * SlicedLoss::kSlice) {
    return make(std::move(response), std::move(weights));
  }
  return std::make_unique<SlicedLoss>(std::move(response), std::move(weights), make);
}

bool IsLocationLoss(const Spec& spec) { return ResponseOf(spec) == ResponseKind::kNumber; }

void RowLosses(const Spec& spec, std::span<const double> scores, std::span<const double> response,
               std::span<double> losses) {
  const Index rows = std::ssize(response);
  if (rows == 0) return;
  const Index outputs = std::ssize(scores) / rows;
  const auto loss = MakeLoss(spec, AsVector(response), Array::Ones(rows), outputs);
  Eigen::Map<Array>(losses.data(), rows) =
      loss->RowValues(Eigen::Map<const Block>(scores.data(), rows, outputs), nullptr);
}

}  // namespace nadir
