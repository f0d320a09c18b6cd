#pragma once

#include "core/losses/ranged_loss.h"

namespace nadir {

// f = log sum_k exp(z_k) - z_y. With q = s + e_y in the simplex, f*(s) = sum_k q_k log q_k.
class MultinomialLoss final : public RangedLoss {
 public:
  MultinomialLoss(Array response, Array weights, Index classes)
      : RangedLoss(std::move(response), std::move(weights)), classes_(classes) {}

  Index outputs() const override { return classes_; }

  Array RowValuesFrom(Index first, const Block& scores, Block* slopes) const override {
    Eigen::ArrayXXd probabilities;
    Array values = Softmax(scores, probabilities);
    for (Index i = 0; i < values.size(); ++i) {
      values[i] -= scores(i, Label(first + i));
      probabilities(i, Label(first + i)) -= 1;
    }
    if (slopes != nullptr)
      *slopes = (probabilities.colwise() * weights().segment(first, values.size())).matrix();
    return values;
  }

  double RowSlopes(double y, const double* z, double* slopes) const override {
    Eigen::Map<Array> shares(slopes, classes_);
    const Eigen::Map<const Array> scores(z, classes_);
    shares = (scores - scores.maxCoeff()).exp();
    shares /= shares.sum();
    const double curvature = 2 * (shares * (1 - shares)).maxCoeff();
    shares[static_cast<Index>(y)] -= 1;
    return curvature;
  }

  Curvature CurvatureAt(const Block& scores, double /*caution*/) const override {
    Eigen::ArrayXXd probabilities;
    Softmax(scores, probabilities);
    const Array roots = weights().sqrt();
    // Where a probability is near 1, rounding in its complement would make H_i indefinite.
    return {((probabilities * (1 - probabilities + kRounding)).colwise() * weights()).matrix(),
            (probabilities.colwise() * roots).matrix()};
  }

  // z = a - t, for a = v + e_y / rho and t the probabilities over rho. So t + log t = a - shift,
  // with the shift at which t sums to 1 / rho. That sum is convex in the shift, and Newton's method
  // starts where the largest t alone reaches it.
  Block Prox(const Block& v, double rho) const override {
    Eigen::ArrayXXd a = v;
    for (Index i = 0; i < a.rows(); ++i) a(i, Label(i)) += 1 / rho;
    Array shifts = a.rowwise().maxCoeff() - 1 / rho + std::log(rho);
    Eigen::ArrayXXd t(a.rows(), classes_);
    for (int step = 1;; ++step) {
      for (Index k = 0; k < classes_; ++k) t.col(k) = LogOmega(a.col(k) - shifts).exp();
      const Eigen::ArrayXXd rates = t / (1 + t);
      const Array moves = (t.rowwise().sum() - 1 / rho) / rates.rowwise().sum();
      if (!(moves.maxCoeff() > kSettledStep + 64 * kEpsilon / rho) || step == kMostProxSteps)
        return (a - t + rates.colwise() * moves).matrix();
      shifts += moves;
    }
  }

  // Each row of `duals` must sum to 0, as those of gradients and Hessian products do.
  double Conjugate(const Block& duals) const override {
    double sum = 0;
    for (Index k = 0; k < classes_; ++k) {
      const Array shares = PerWeight(duals, k) + InClass(k);
      if (shares.minCoeff() < -kRounding) return kInfinity;
      sum += (weights() * XLogX(shares.max(0))).sum();
    }
    return sum;
  }

  Vector BestConstant() const override {
    Array totals(classes_);
    for (Index k = 0; k < classes_; ++k) totals[k] = (weights() * InClass(k)).sum();
    totals = (totals > 0).select(totals, kAbsentClass);
    return totals.log() - totals.log().mean();
  }

  Array Gains(const Block& direction) const override {
    Block gains(direction.rows(), classes_);
    for (Index i = 0; i < gains.rows(); ++i) {
      gains.row(i) =
          (direction(i, Label(i)) - direction.row(i).array()) * (weights()[i] > 0 ? 1 : 0);
    }
    return Flat(gains);
  }

 private:
  Index Label(Index row) const { return static_cast<Index>(response()[row]); }
  Array InClass(Index k) const { return (response() == static_cast<double>(k)).cast<double>(); }

  // Returns log sum_k exp(z_k).
  static Array Softmax(const Block& scores, Eigen::ArrayXXd& probabilities) {
    Array largest = scores.col(0);
    for (Index k = 1; k < scores.cols(); ++k) largest = largest.max(scores.col(k).array());
    probabilities.resize(scores.rows(), scores.cols());
    for (Index k = 0; k < scores.cols(); ++k)
      probabilities.col(k) = (scores.col(k).array() - largest).exp();
    const Array totals = probabilities.rowwise().sum();
    probabilities.colwise() *= Array(totals.inverse());
    return largest + totals.log();
  }

  Index classes_;
};

}  // namespace nadir
