// The base of the methods that step on single rows of linear terms.
#pragma once

#include "core/stochastic/pass_method.h"
#include "core/stochastic/row_stores.h"

namespace nadir {

// What a step reads about its row, in one cache line.
struct alignas(64) RowRecord {
  Row row;  // Only if it is sparse.
  double response;
  double share;
  double size;
};

class RowMethod : public PassMethod {
 public:
  using PassMethod::PassMethod;

 protected:
  // Makes an empty store, and plans the visits.
  RowSurvey PrepareRows();

  const LinearTerms& linear() const { return *linear_; }
  // That of a row as it is stored.
  double row_load() const { return row_load_; }
  const RowRecord& record(Index i) const { return records_[i]; }
  // One of them is null.
  DenseStore* dense() const { return dense_.get(); }
  SparseStore* sparse() const { return sparse_.get(); }

  // To and from the variables of the stores. The way back ends within the bounds.
  Vector Absorbed(Vector x) const;
  Vector Released(Vector x) const;
  void Load(const Vector& x, const Vector& memory) const;
  void Unload(Vector& x, Vector& memory) const;

  // Runs `task` on short pieces of the steps of a pass.
  void ForEachPiece(int threads, Index steps, Index batch,
                    absl::FunctionRef<void(int, Range)> task) const;
  // The multiply-adds of one visit.
  double work() const { return work_; }

  // Sets the scores of the row terms[t], and asks the cache for the rows that follow.
  template <class Access>
  void Score(TermSpan terms, Index t, Cell* twins, double* scores) const {
    const auto ahead = [&](Index count) {
      return terms[std::min(t + count, std::ssize(terms) - 1)];
    };
    __builtin_prefetch(&records_[ahead(12)]);
    if (dense_) {
      dense_->Read(terms[t]);
      linear_->rows.Prefetch(ahead(dense_lead_));
      return dense_->Scores(scores);
    }
    PrefetchShort(records_[ahead(7)].row);
    sparse_->Prefetch(records_[ahead(2)].row);
    sparse_->Scores<Access>(records_[terms[t]].row, twins, scores);
  }

  template <class Access, class Rule>
  void Update(Index i, Index output, Cell* twins, const Rule& rule) const {
    if (dense_) return dense_->Update(output, rule);
    sparse_->Update<Access>(records_[i].row, output, twins, rule);
  }

 private:
  // For a typical row, without a branch that depends on its length.
  [[gnu::always_inline]] static void PrefetchShort(const Row& row) {
    constexpr Index kShort = 32;
    if (row.size > kShort) return Prefetch(row);
    for (Index e = 0; e <= kShort; e += 8)
      __builtin_prefetch(row.values + std::min(e, row.size), 0, 2);
    for (Index e = 0; e <= kShort; e += 16)
      __builtin_prefetch(row.columns + std::min(e, row.size), 0, 2);
  }

  const LinearTerms* linear_ = nullptr;
  double row_load_ = 0;
  double work_ = 0;
  Index dense_lead_ = 1;  // In rows.
  Buffer<RowRecord> records_;
  std::unique_ptr<DenseStore> dense_;
  std::unique_ptr<SparseStore> sparse_;
};

}  // namespace nadir
