// The variables of linear terms, laid out for steps on one row at a time. Each has a value x and a
// number that the method remembers. A step hands each entry of the row to the method's rule:
//
//   rule(entry, x, memory, prox)
//
// where prox(v, step) is the result of a step on the penalty from v.
#pragma once

#include <utility>

#include "core/linalg/buffer.h"
#include "core/linalg/lock_free.h"
#include "core/stochastic/row_survey.h"

namespace nadir {

struct Entry {
  double value;
  double metric;
  // A step moves only the variables of its row. It makes up for the rows that lack this one by
  // counting this many times whatever every row should carry, such as the penalty.
  double spread;
};

// Arrays, which vector instructions sweep.
class DenseStore {
 public:
  DenseStore(const LinearTerms& linear, const RowSurvey& survey, std::span<const Term> penalty);

  void Load(const Vector& x, const Vector& memory);
  void Unload(Vector& x, Vector& memory) const;

  // Scores and Update are about the row that was read last.
  void Read(Index i) {
    rows_.Read(i, At(kRow));
    At(kRow)[width_ - 1] = 1;
  }

  void Scores(double* scores) const {
    using Line = Eigen::Map<const Vector, Eigen::Aligned64>;
    for (Index k = 0; k < outputs_; ++k)
      scores[k] = Line(At(kRow), stride_).dot(Line(At(kFirstOutput + 2 * k), stride_));
  }

  template <class Rule>
  void Update(Index output, const Rule& rule) {
    has_kinks_ ? Sweep<true>(output, rule) : Sweep<false>(output, rule);
  }

 private:
  enum Array : Index { kRow, kMetric, kL1, kL2, kLower, kUpper, kFirstOutput };
  double* At(Index array) const { return &arrays_[array * stride_]; }

  // The ridge takes a gradient step, which spares a division.
  template <bool HasKinks, class Rule>
  void Sweep(Index output, const Rule rule) {
    const double* row = At(kRow);
    const double* metric = At(kMetric);
    const double* l1 = At(kL1);
    const double* l2 = At(kL2);
    const double* lower = At(kLower);
    const double* upper = At(kUpper);
    double* x = At(kFirstOutput + 2 * output);
    double* memory = x + stride_;
    const Index count = stride_;
#pragma GCC ivdep
    for (Index j = 0; j < count; ++j) {
      const double pull = l2[j] * x[j];
      rule(Entry{row[j], metric[j], 1}, x[j], memory[j], [&](double v, double step) {
        v -= step * pull;
        return HasKinks ? Term{step * l1[j], 0, lower[j], upper[j]}.Minimizer(1, v) : v;
      });
    }
  }

  const Rows& rows_;
  Index width_;
  Index stride_;  // The width, padded with zeros to whole cache lines.
  Index outputs_;
  bool has_kinks_ = false;
  Buffer<double> arrays_;
};

// All about one variable, in one cache line.
struct alignas(64) Cell {
  double x;
  double memory;
  double metric;
  Term penalty;
  float spread;
  // Where each thread keeps its own copy, or -1 if they share this one.
  int32_t twin;
};

class SparseStore {
 public:
  SparseStore(const LinearTerms& linear, const RowSurvey& survey, std::span<const Term> penalty);

  // The memories are those of the rows as stored.
  void Load(const Vector& x, const Vector& memory);
  void Unload(Vector& x, Vector& memory) const;
  // The change of variables that moves the rows' constants into the intercepts (+1) or back (-1).
  void Absorb(double sign, Vector& x) const;
  // A step on the penalty, for the variables that no row has.
  void ShrinkAbsent(double step, double memory_weight);

  Index outputs() const { return outputs_; }
  // The cells of a column, one for each output.
  Cell* Column(Index j) const { return &cells_[j * outputs_]; }

  [[gnu::always_inline]] void Prefetch(const Row& row) const {
    for (Index e = 0; e < row.size; ++e) __builtin_prefetch(Column(row.columns[e]), 0, 2);
  }

  // With SharedAccess, `twins` are the calling thread's.
  template <class Access>
  void Scores(const Row& row, Cell* twins, double* scores) const {
    for (Index k = 0; k < outputs_; ++k) {
      double score = Access::Load(Find<Access>(width_ - 1, k, twins).x);
      double other = 0;  // The two sums take turns, so that neither waits for an addition.
      for (Index e = 0; e < row.size; ++e) {
        const double x = Access::Load(Find<Access>(row.columns[e], k, twins).x);
        score = std::exchange(other, score + row.values[e] * x);
      }
      scores[k] = score + other;
    }
  }

  template <class Access, class Rule>
  void Update(const Row& row, Index output, Cell* twins, const Rule& rule) const {
    has_kinks_ ? Sweep<Access, true>(row, output, twins, rule)
               : Sweep<Access, false>(row, output, twins, rule);
  }

 private:
  template <class Access>
  Cell& Find(Index j, Index output, Cell* twins) const {
    Cell* cell = Column(j) + output;
    if constexpr (std::is_same_v<Access, SharedAccess>) {
      Cell* const choices[] = {twins + cell->twin + 1, cell};  // A branch would be mispredicted.
      return *choices[cell->twin < 0];
    }
    return *cell;
  }

  template <class Access, bool HasKinks, class Rule>
  void Sweep(const Row row, Index output, Cell* twins, const Rule rule) const {
    const SparseStore& store = *this;
    const auto visit = [&](Index j, double value) {
      Cell& cell = store.Find<Access>(j, output, twins);
      const Term& term = cell.penalty;
      double x = Access::Load(cell.x);
      double memory = Access::Load(cell.memory);
      rule(Entry{value, cell.metric, cell.spread}, x, memory, [&](double v, double step) {
        if (!HasKinks) return v / (1 + step * term.l2);
        return Term{step * term.l1, step * term.l2, term.lower, term.upper}.Minimizer(1, v);
      });
      Access::Store(cell.x, x);
      Access::Store(cell.memory, memory);
    };
    for (Index e = 0; e < row.size; ++e) visit(row.columns[e], row.values[e]);
    visit(width_ - 1, 1);
  }

  const Vector& constants_;
  Index width_;
  Index outputs_;
  bool has_kinks_ = false;
  Indices absent_;  // Columns.
  Buffer<Cell> cells_;
};

}  // namespace nadir
