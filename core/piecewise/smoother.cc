#include "core/piecewise/smoother.h"

#include "core/linalg/cholesky.h"
#include "core/linalg/interrupt.h"
#include "core/piecewise/probes.h"
#include "core/quadratic/quadratic_model.h"

namespace nadir {
namespace {

Precision PrecisionFor(IndexSpan columns) {
  return columns.size() > 2 * kTileWidth ? Precision::kSingle : Precision::kDouble;
}

}  // namespace

double TypicalSize(const Array& values, const Array& weights, double share) {
  std::vector<double> sizes;
  for (Index stride = (values.size() / 4096) | 1; stride > 0 && sizes.size() < 256; stride /= 16) {
    sizes.clear();
    for (Index i = 0; i < values.size(); i += stride) {
      if (weights[i] > 0 && values[i] != 0) sizes.push_back(std::abs(values[i]));
    }
  }
  if (sizes.empty()) return 0;
  const auto at = sizes.begin() + static_cast<Index>(share * static_cast<double>(sizes.size() - 1));
  std::nth_element(sizes.begin(), at, sizes.end());
  return *at;
}

// A band with many more rows than lie beyond the fit would push the fit off the data.
double Smoother::WidestBand() const {
  const double tail = std::min(loss_.above(), loss_.below()) / (loss_.above() + loss_.below());
  return static_cast<double>((loss_.weights() > 0).count()) * std::min(2 * tail, 1.0 / 3);
}

// With G = Z'W Z = L L', a row's leverage is w |z' G^-1 L|^2.
void Smoother::MeasureLeverage(IndexSpan columns) {
  if (std::all_of(columns.begin(), columns.end(), [&](Index j) { return is_measured_[j]; })) return;
  Block gram(columns.size(), columns.size());
  form_.design.Gram(columns, loss_.weights(), PrecisionFor(columns), gram);
  Cholesky factor(Composite::Damping(PrecisionFor(columns)));
  factor.Append(gram);
  const Block lower = factor.lower().triangularView<Eigen::Lower>();
  Block directions = lower.lazyProduct(Probes(lower.rows()));
  factor.Solve(directions);
  const Array leverage =
      form_.design.Multiply(columns, directions).rowwise().squaredNorm().array() * loss_.weights();
  const double mean = leverage.sum() / static_cast<double>((loss_.weights() > 0).count());
  closeness_ = (1 + leverage / mean).inverse();
  for (const Index j : columns) is_measured_[j] = true;
}

Indices Smoother::Band(const Array& residuals, double width) const {
  Indices band(residuals.size());
  Index count = 0;
  for (Index i = 0; i < residuals.size(); ++i) {
    band[count] = i;
    count += static_cast<Index>(std::abs(residuals[i]) * closeness_[i] <= width) &
             static_cast<Index>(loss_.weights()[i] > 0);
  }
  band.resize(count);
  return band;
}

double Smoother::NewtonStep(Estimate& estimate, IndexSpan band, double width) const {
  const double rise = (loss_.above() + loss_.below()) / 2;
  const double middle = loss_.below() - rise;
  const auto slopes = [&](const auto& residuals) {
    return loss_.weights() *
           (middle + rise * (residuals * closeness_ * (1 / width)).min(1).max(-1));
  };
  const Vector gradient =
      form_.design.Correlate(estimate.columns, slopes(estimate.residuals).matrix());
  Curvature curvature{Block::Zero(closeness_.size(), 1)};
  for (const Index i : band) {
    curvature.diagonal(i, 0) = loss_.weights()[i] * rise * closeness_[i] / width;
  }
  double violation = 0;
  for (Index s = 0; s < gradient.size(); ++s) {
    violation =
        std::max(violation, std::abs(estimate.terms[s].Violation(estimate.values[s], gradient[s])));
  }
  const double enough = 1e-6 * violation;
  const Vector step = MakeGramModel(form_, std::make_shared<const Curvature>(std::move(curvature)), PrecisionFor(estimate.columns))
                          ->Minimize({estimate.columns, estimate.values, gradient, estimate.terms,
                                      enough, enough, Vector()}) -
                      estimate.values;
  const Block product = form_.design.Multiply(estimate.columns, step);
  const auto change = product.col(0).array();

  // Secant steps on the slope along the step, with the penalty replaced by its chord.
  double chord = 0;
  for (Index s = 0; s < step.size(); ++s) {
    const Term& term = estimate.terms[s];
    chord += term.Value(estimate.values[s] + step[s]) - term.Value(estimate.values[s]);
  }
  const double descent = -(gradient.dot(step) + chord);
  if (!(descent > 0)) return 0;
  double length = 1;
  for (int tries = 0; tries < 40; ++tries) {
    const double slope = (slopes(estimate.residuals + length * change) * change).sum() + chord;
    if (slope <= 0.2 * descent) break;
    length *= std::max(descent / (descent + slope), 0.1);
  }
  for (Index s = 0; s < step.size(); ++s) {
    estimate.values[s] = estimate.terms[s].Clamp(estimate.values[s] + length * step[s]);
  }
  estimate.residuals += length * change;
  double movement = 0;
  for (const Index i : band) movement += std::pow(change[i] * closeness_[i] / width, 2);
  return std::sqrt(movement / static_cast<double>(band.size()));
}

Indices Smoother::Narrow(Estimate& estimate, double wanted, bool is_close) {
  constexpr int kMostSteps = 25;
  MeasureLeverage(estimate.columns);
  const auto rows = static_cast<double>((loss_.weights() > 0).count());
  const double widest = std::max(WidestBand(), wanted);
  const auto width_for = [&](double count) {
    return TypicalSize(estimate.residuals * closeness_, loss_.weights(), count / rows);
  };
  double width = width_for(is_close ? std::min(2 * wanted, widest) : widest);
  double expected = rows;  // The band's rows, were the residuals spread evenly.
  int collapses = 0;
  for (int step = 0; step < kMostSteps && width > 0; ++step) {
    CheckInterrupt();
    Indices band = Band(estimate.residuals, width);
    const bool is_off = 2 * static_cast<double>(band.size()) > rows + widest ||
                        2 * static_cast<double>(band.size()) < wanted;
    if (is_off && step > 0) {
      if (++collapses > 3) break;
      width = width_for(widest);
      if (width == 0) break;
      band = Band(estimate.residuals, width);
      expected = rows;
    }
    const auto count = static_cast<double>(band.size());
    const double movement = NewtonStep(estimate, band, width);
    const bool is_tied = count > 2 * expected;
    if (movement < 0.3 && (count < 2.5 * wanted || is_tied)) {
      if (!is_tied) width *= std::max(wanted / count, 0.7);
      break;
    }
    const double factor =
        std::clamp(std::min(std::max(movement, wanted / count), widest / count), 0.25, 2.0);
    width *= factor;
    expected = count * factor;
  }
  return Band(estimate.residuals, 1.3 * width);
}

}  // namespace nadir
