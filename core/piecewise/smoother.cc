#include "core/piecewise/smoother.h"

#include "core/linalg/cholesky.h"
#include "core/linalg/interrupt.h"
#include "core/piecewise/sampling.h"
#include "core/quadratic/quadratic_model.h"

namespace nadir {
namespace {

Precision PrecisionFor(IndexSpan columns) {
  return columns.size() > 2 * kTileWidth ? Precision::kSingle : Precision::kDouble;
}

// The squared norm of each row of Z[:, columns] directions, a tile at a time if Z is dense.
Array SquaredScores(const Design& design, IndexSpan columns, const Block& directions) {
  if (design.IsSparse()) return design.Multiply(columns, directions).rowwise().squaredNorm();
  constexpr Index kDepth = 64;
  const Eigen::Array<double, kProbes, Eigen::Dynamic> by_column = directions.transpose();
  Array squares(design.rows());
  ForEachRange(design.rows(), design.Entries(columns), [&](Range range) {
    double tile[kDepth * kTileWidth];
    Index rows[kDepth];
    for (Index first = range.begin; first < range.end; first += kDepth) {
      const Index depth = std::min(kDepth, range.end - first);
      std::iota(rows, rows + depth, first);
      Eigen::Array<double, kProbes, kDepth> scores = decltype(scores)::Zero();
      for (Index start = 0; start < by_column.cols(); start += kTileWidth) {
        const Index width = std::min(kTileWidth, by_column.cols() - start);
        design.ReadTile(IndexSpan(rows, depth), columns.subspan(start, width), tile);
        for (Index c = 0; c < width; ++c) {
          const Eigen::Array<double, kProbes, 1> direction = by_column.col(start + c);
          for (Index r = 0; r < depth; ++r) scores.col(r) += tile[r * kTileWidth + c] * direction;
        }
      }
      squares.segment(first, depth) = scores.leftCols(depth).square().colwise().sum();
    }
  });
  return squares;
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
double Smoother::WidestBand() const { return rows_ * std::min(2 * loss_.Tail(), 1.0 / 3); }

// With G = Z'W Z = L L', a row's leverage is w |z' G^-1 L|^2, and at most 1. A sample gives G.
void Smoother::MeasureLeverage(IndexSpan columns) {
  if (std::all_of(columns.begin(), columns.end(), [&](Index j) { return is_measured_[j]; })) return;
  Block gram(columns.size(), columns.size());
  const Indices sample = SampleRows(loss_.weights(), std::ssize(columns));
  Vector weights = loss_.weights();
  if (!sample.empty()) weights.setZero();
  for (const Index i : sample) weights[i] = kSampleStride * loss_.weights()[i];
  form_.design.Gram(columns, weights, PrecisionFor(columns), gram);
  Cholesky factor(Composite::Damping(PrecisionFor(columns)));
  factor.Append(gram);
  const Block lower = factor.lower().triangularView<Eigen::Lower>();
  Block directions = lower.lazyProduct(Probes(lower.rows()));
  factor.Solve(directions);
  closeness_ = (SquaredScores(form_.design, columns, directions) * loss_.weights()).min(1);
  closeness_ = (1 + closeness_ * (rows_ / closeness_.sum())).inverse();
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
           (middle * loss_.sides() + rise * (residuals * closeness_ * (1 / width)).min(1).max(-1));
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
  const Vector step = MakeGramModel(form_, std::make_shared<const Curvature>(std::move(curvature)),
                                    PrecisionFor(estimate.columns))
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
  std::pair<double, double> short_end = {0, -descent};  // A length, and the slope there.
  std::pair<double, double> long_end;
  for (int tries = 0; tries < 30; ++tries) {
    const double slope = (slopes(estimate.residuals + length * change) * change).sum() + chord;
    if (std::abs(slope) <= 0.15 * descent || (slope < 0 && length == 1)) break;
    (slope < 0 ? short_end : long_end) = {length, slope};
    const double share = short_end.second / (short_end.second - long_end.second);
    length = std::lerp(short_end.first, long_end.first, std::clamp(share, 0.1, 0.9));
  }
  for (Index s = 0; s < step.size(); ++s) {
    estimate.values[s] = estimate.terms[s].Clamp(estimate.values[s] + length * step[s]);
  }
  estimate.residuals += length * change;
  double movement = 0;
  for (const Index i : band) movement += std::pow(change[i] * closeness_[i] / width, 2);
  return std::sqrt(movement / static_cast<double>(band.size()));
}

Indices Smoother::Narrow(Estimate& estimate, double first, double wanted) {
  constexpr int kMostSteps = 25;
  MeasureLeverage(estimate.columns);
  const double widest = std::max(WidestBand(), wanted);
  const auto width_for = [&](double count) {
    return TypicalSize(estimate.residuals * closeness_, loss_.weights(), count / rows_);
  };
  double width = width_for(std::clamp(first, wanted, widest));
  double tied_count = kInfinity;  // A band that keeps so many rows as it narrows holds ties.
  int collapses = 0;
  for (int step = 0; step < kMostSteps && width > 0; ++step) {
    CheckInterrupt();
    Indices band = Band(estimate.residuals, width);
    const bool is_off = 2 * static_cast<double>(band.size()) > rows_ + widest ||
                        2 * static_cast<double>(band.size()) < wanted;
    if (is_off && step > 0) {
      if (++collapses > 3) break;
      width = width_for(widest);
      if (width == 0) break;
      band = Band(estimate.residuals, width);
      tied_count = kInfinity;
    }
    const auto count = static_cast<double>(band.size());
    const double movement = NewtonStep(estimate, band, width);
    const bool is_tied = count > tied_count;
    // The fuller the band, the better its Hessian, and the less is left to move.
    const double left =
        movement *
        std::min(0.3 + 4 * std::sqrt(static_cast<double>(estimate.columns.size()) / count), 1.0);
    if (left < 0.3 && (count < 2.5 * wanted || is_tied)) {
      if (!is_tied) width *= std::max(wanted / count, 0.7);
      break;
    }
    const double factor =
        std::clamp(std::min(std::max(movement, wanted / count), widest / count), 0.25, 2.0);
    width *= factor;
    tied_count = factor < 0.5 ? 0.8 * count : kInfinity;
  }
  return Band(estimate.residuals, 1.4 * width);
}

}  // namespace nadir
