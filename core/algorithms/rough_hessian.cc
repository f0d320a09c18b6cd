#include "core/algorithms/rough_hessian.h"

#include <algorithm>
#include <random>

#include "core/linalg/share_out.h"

namespace nadir {
namespace {

// Weights that are 0 outside about `count` rows, and equal to `weights` on average. A row's chance
// is in proportion to its weight.
Vector Sampled(const Eigen::Ref<const Vector>& weights, double count) {
  if (2 * count >= static_cast<double>(weights.size())) return weights;
  const double quantum = weights.sum() / count;
  std::minstd_rand engine(weights.size() + 1);
  const auto draw = [&] { return 2 * quantum * static_cast<double>(engine()) / engine.max(); };
  Vector sampled = Vector::Zero(weights.size());
  double ahead = draw();  // The weight up to the next row that is taken.
  for (Index i = 0; i < weights.size(); ++i) {
    for (ahead -= weights[i]; ahead < 0; ahead += draw()) sampled[i] += quantum;
  }
  return sampled;
}

}  // namespace

void RemoveMeanOverOutputs(Index outputs, Vector& x) {
  if (outputs == 1) return;
  Eigen::Map<Block> by_output(x.data(), x.size() / outputs, outputs);
  const Vector mean = by_output.rowwise().sum() / static_cast<double>(outputs);
  for (Index k = 0; k < outputs; ++k) by_output.col(k) -= mean;
}

RoughHessian::RoughHessian(const Composite& form)
    : form_(form), columns_(Consecutive(form.design.columns())) {
  std::erase_if(columns_, [&](Index j) { return form.penalty.IsPinned(j); });
  entries_ = form.design.Entries(columns_);
  const auto rows = static_cast<double>(form.design.rows());
  const auto width = static_cast<double>(columns_.size());
  // As many rows as about a pass pays for.
  const double affordable = rows * 40 / (width + 160) / std::sqrt(form.outputs());
  sample_ = form.design.IsSparse() ? rows : std::max(8 * width, affordable);
}

// In nanoseconds, of which only the ratio matters.
double RoughHessian::SharpeningCost() const {
  constexpr double kLargest = 4096.0 * 4096;
  const bool is_sparse = form_.design.IsSparse();
  const auto rows = static_cast<double>(form_.design.rows());
  const auto width = static_cast<double>(columns_.size());
  const auto outputs = static_cast<double>(form_.outputs());
  if (width > rows || outputs * width * width > std::min(kLargest, (is_sparse ? 1 : 4) * entries_))
    return kInfinity;
  const double taken = 2 * sample_ >= rows ? rows : sample_;
  const double gram = is_sparse ? entries_ * (entries_ / rows / 2 + 8) + 5 * width * width
                                : taken * width * (width / 140 + 1.5);
  const double pass = entries_ * (is_sparse ? 2 : 0.35) * (1 + outputs / 8) + 4 * rows * outputs;
  return outputs * (gram + 6 * rows + width * width * (5 + width / 100)) / pass;
}

void RoughHessian::SetDiagonal(const Block& scores, double l2) {
  const Design& design = form_.design;
  const Vector totals = form_.loss.CurvatureAt(scores, 1).diagonal.colwise().sum();
  const Vector squares = (design.norms() / design.norms()[design.ones()]).cwiseAbs2();
  inverse_diagonal_.setZero(design.columns(), form_.outputs());
  for (Index k = 0; k < form_.outputs(); ++k) {
    for (const Index j : columns_) {
      const double curvature = totals[k] * squares[j] + Ridge(j, l2);
      if (curvature > 0) inverse_diagonal_(j, k) = 1 / curvature;
    }
  }
}

void RoughHessian::Sharpen(const Block& scores, double l2) {
  const Design& design = form_.design;
  const Block curvatures = form_.loss.CurvatureAt(scores, 0.1).diagonal;
  const bool is_sampled = 2 * sample_ < static_cast<double>(design.rows());
  // With few columns the time goes into reading them, and double precision costs little more.
  const Precision precision =
      columns_.size() <= 128 || design.IsSparse() ? Precision::kDouble : Precision::kSingle;
  factors_.clear();
  Block gram(columns_.size(), columns_.size());
  for (Index k = 0; k < form_.outputs(); ++k) {
    design.Gram(columns_, Sampled(curvatures.col(k), sample_), precision, gram);
    // A sample may miss the few rows in which a column is not 0.
    const double floor = is_sampled ? 0.2 * curvatures.col(k).sum() : 0;
    for (Index s = 0; s < gram.rows(); ++s) {
      const double norm = design.norms()[columns_[s]] / design.norms()[design.ones()];
      gram(s, s) = std::max(gram(s, s), floor * norm * norm) + Ridge(columns_[s], l2);
    }
    factors_.emplace_back(Composite::Damping(precision)).Append(gram);
  }
  sample_ *= 2;
}

Vector RoughHessian::Solve(const Vector& gradient) const {
  const Index width = form_.design.columns();
  const Index outputs = form_.outputs();
  Vector step = IsDiagonal() ? Vector(gradient.cwiseProduct(Flat(inverse_diagonal_)))
                             : Vector::Zero(gradient.size());
  const double work = static_cast<double>(factors_.size() * columns_.size() * columns_.size());
  const int parts = static_cast<int>(std::min<Index>(PartsFor(work), outputs));
  ShareOut(std::ssize(factors_), parts, [&](int /*part*/, Index k) {
    Vector own = Gather(gradient.segment(k * width, width), columns_);
    factors_[k].Solve(own);
    for (Index s = 0; s < own.size(); ++s) step[k * width + columns_[s]] = own[s];
  });
  RemoveMeanOverOutputs(outputs, step);
  return step;
}

}  // namespace nadir
