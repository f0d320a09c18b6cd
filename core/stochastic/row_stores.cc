#include "core/stochastic/row_stores.h"

namespace nadir {
namespace {

// A fixed variable has the metric 0, and so needs no bounds.
bool HasKink(const Term& term) {
  return term.lower < term.upper &&
         (term.l1 > 0 || std::isfinite(term.lower) || std::isfinite(term.upper));
}

}  // namespace

DenseStore::DenseStore(const LinearTerms& linear, const RowSurvey& survey,
                       std::span<const Term> penalty)
    : rows_(linear.rows),
      width_(survey.metric.size()),
      stride_((width_ + 7) / 8 * 8),
      outputs_(linear.loss.outputs()),
      arrays_(stride_ * (kFirstOutput + 2 * outputs_)) {
  std::fill(At(0), At(kFirstOutput + 2 * outputs_), 0);
  for (Index j = 0; j < width_; ++j) {
    At(kMetric)[j] = survey.metric[j];
    At(kL1)[j] = penalty[j].l1;
    At(kL2)[j] = penalty[j].l2;
    At(kLower)[j] = penalty[j].lower;
    At(kUpper)[j] = penalty[j].upper;
    has_kinks_ |= HasKink(penalty[j]);
  }
}

void DenseStore::Load(const Vector& x, const Vector& memory) {
  for (Index k = 0; k < outputs_; ++k) {
    std::copy_n(&x[k * width_], width_, At(kFirstOutput + 2 * k));
    std::copy_n(&memory[k * width_], width_, At(kFirstOutput + 2 * k + 1));
  }
}

void DenseStore::Unload(Vector& x, Vector& memory) const {
  x.resize(width_ * outputs_);
  memory.resize(x.size());
  for (Index k = 0; k < outputs_; ++k) {
    std::copy_n(At(kFirstOutput + 2 * k), width_, &x[k * width_]);
    std::copy_n(At(kFirstOutput + 2 * k + 1), width_, &memory[k * width_]);
  }
}

SparseStore::SparseStore(const LinearTerms& linear, const RowSurvey& survey,
                         std::span<const Term> penalty)
    : constants_(linear.rows.constants()),
      width_(survey.metric.size()),
      outputs_(linear.loss.outputs()),
      cells_(width_ * outputs_) {
  for (Index j = 0; j < width_; ++j) {
    has_kinks_ |= HasKink(penalty[j]);
    if (survey.presence[j] == 0) absent_.push_back(j);
  }
  ForEachRange(width_, 16 * static_cast<double>(width_ * outputs_), [&](Range range) {
    for (Index j = range.begin; j < range.end; ++j) {
      const auto spread = static_cast<float>(std::min(1 / survey.presence[j], 1e30));
      std::fill_n(Column(j), outputs_, Cell{0, 0, survey.metric[j], penalty[j], spread, -1});
    }
  });
}

void SparseStore::Load(const Vector& x, const Vector& memory) {
  ForEachRange(width_, 8 * static_cast<double>(x.size()), [&](Range range) {
    for (Index j = range.begin; j < range.end; ++j) {
      for (Index k = 0; k < outputs_; ++k) {
        Column(j)[k].x = x[k * width_ + j];
        Column(j)[k].memory = memory[k * width_ + j];
      }
    }
  });
}

void SparseStore::Unload(Vector& x, Vector& memory) const {
  x.resize(width_ * outputs_);
  memory.resize(x.size());
  ForEachRange(width_, 8 * static_cast<double>(x.size()), [&](Range range) {
    for (Index j = range.begin; j < range.end; ++j) {
      for (Index k = 0; k < outputs_; ++k) {
        x[k * width_ + j] = Column(j)[k].x;
        memory[k * width_ + j] = Column(j)[k].memory;
      }
    }
  });
}

void SparseStore::Absorb(double sign, Vector& x) const {
  for (Index first = 0; first < x.size(); first += width_)
    x[first + width_ - 1] += sign * constants_.dot(x.segment(first, width_ - 1));
}

void SparseStore::ShrinkAbsent(double step, double memory_weight) {
  for (const Index j : absent_) {
    for (Cell& cell : std::span(Column(j), outputs_)) {
      if (cell.metric == 0) continue;
      const double stiffness = 1 / (step * cell.metric);
      const double next = cell.penalty.Minimizer(stiffness, stiffness * cell.x);
      cell.memory += memory_weight * (next - cell.x);
      cell.x = next;
    }
  }
}

}  // namespace nadir
