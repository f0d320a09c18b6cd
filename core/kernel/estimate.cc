#include "core/kernel/estimate.h"

#include "core/kernel/patches.h"

namespace nadir::kernel {
namespace {

// sums[j] += sum_i coefficients[i] K(source + j, target + i).
void AddTransposed(const Patch<double>& patch, const double* coefficients, double* sums) {
  for (Index j = 0; j < patch.count; ++j) {
    simd::Pack<double> sum = {};
    for (Index i = 0; i < kSide; i += simd::kLanes<double>)
      sum +=
          simd::Load<double>(patch.values + j * kSide + i) * simd::Load<double>(coefficients + i);
    sums[j] += simd::Sum<double>(sum);
  }
}

// K[rows, support] beta, for rows that start with the support. A value between two support rows
// serves both.
Vector SymmetricScores(const Panels<double>& rows, const Vector& beta) {
  const Pairs pairs{.is_lower = true, .most_sources = PanelsFor(beta.size())};
  Vector padded = Vector::Zero(pairs.most_sources * kSide);
  padded.head(beta.size()) = beta;
  Vector sums = Vector::Zero(rows.padded_size());
  Block mirrored = Block::Zero(padded.size(), Processors());
  ForEachPatch(rows, rows, pairs, [&](const Patch<double>& patch) {
    patch.AddTo(&padded[patch.source], &sums[patch.target]);
    if (patch.source < patch.target && patch.target < beta.size())
      AddTransposed(patch, &padded[patch.target], &mirrored(patch.source, patch.part));
  });
  sums.head(beta.size()) += mirrored.topRows(beta.size()).rowwise().sum();
  return sums;
}

Vector PlainScores(const Panels<double>& rows, const Panels<double>& support, const Vector& beta) {
  Vector sums = Vector::Zero(rows.padded_size());
  ForEachPatch(rows, support, {}, [&](const Patch<double>& patch) {
    patch.AddTo(&beta[patch.source], &sums[patch.target]);
  });
  return sums;
}

bool StartsWith(const Indices& rows, const Indices& support) {
  return rows.size() >= support.size() && std::equal(support.begin(), support.end(), rows.begin());
}

}  // namespace

Estimate::Estimate(const Task& task) : Estimate(task, Vector::Zero(task.size())) {}

Estimate::Estimate(const Task& task, Vector beta)
    : task_(&task),
      beta_(std::move(beta)),
      scores_(Vector::Zero(task.size())),
      doubt_(Vector::Constant(task.size(), (beta_.array() == 0).all() ? 0 : kInfinity)),
      anchor_(beta_),
      anchor_doubt_(doubt_) {}

void Estimate::Follow(const Vector& beta, Vector scores, bool is_single) {
  if (beta == beta_) return;
  beta_ = beta;
  scores_ = std::move(scores);
  is_single_ |= is_single;
  doubt_ = anchor_doubt_ + task_->ErrorBound(beta_ - anchor_, is_single_);
}

void Estimate::Scale(double scale) {
  for (Vector* scaled : {&beta_, &scores_, &doubt_, &anchor_, &anchor_doubt_}) *scaled *= scale;
}

std::optional<double> Estimate::ScaleOf(const Vector& other) const {
  Index largest = 0;
  const double scale =
      beta_.cwiseAbs().maxCoeff(&largest) > 0 ? other[largest] / beta_[largest] : 1;
  const bool is_multiple =
      scale > 0 &&
      ((other - scale * beta_).array().abs() <= 4 * kEpsilon * other.array().abs()).all();
  return is_multiple ? std::optional(scale) : std::nullopt;
}

// The support rows come first.
Indices Estimate::Doubtful(Placement placement) const {
  Indices rows, others;
  for (Index i = 0; i < beta_.size(); ++i) {
    if (doubt_[i] == 0) continue;
    const double score = placement.scale * scores_[i] + placement.intercept;
    if (beta_[i] != 0) {
      rows.push_back(i);
    } else if (!(task_->classes.signs[i] * score - placement.scale * doubt_[i] > 1)) {
      others.push_back(i);
    }
  }
  rows.insert(rows.end(), others.begin(), others.end());
  return rows;
}

void Estimate::Refine(Placement placement) {
  const Indices rows = Doubtful(placement);
  if (rows.empty()) return;
  const Indices support = SupportOf(beta_);
  const Vector beta = Gather(beta_, support);
  const Vector sums = StartsWith(rows, support)
                          ? SymmetricScores(*task_->Pack(rows), beta)
                          : PlainScores(*task_->Pack(rows), *task_->Pack(support), beta);
  for (Index k = 0; k < std::ssize(rows); ++k) {
    scores_[rows[k]] = sums[k];
    doubt_[rows[k]] = 0;
  }
  anchor_ = beta_;
  anchor_doubt_ = doubt_;
  is_single_ = false;
}

}  // namespace nadir::kernel
