#include "core/stochastic/row_method.h"

namespace nadir {

RowSurvey RowMethod::PrepareRows() {
  linear_ = form().Linear();
  const Rows& rows = linear_->rows;
  RowSurvey survey(*linear_, metric(), weights());
  if (!IsGuarded()) survey.metric = metric().head(survey.metric.size());
  const double bend = calibration().scales.bend;
  row_load_ = load() + bend * survey.added_size;
  work_ = 2 * form().Density() * static_cast<double>(metric().size());
  dense_lead_ = std::clamp<Index>(256 / survey.metric.size(), 1, 8);
  PlanVisits(bend * survey.sizes + ridge(), 2 * row_load_);

  const Index count = survey.sizes.size();
  records_ = Buffer<RowRecord>(count);
  ForEachRange(count, 16 * static_cast<double>(count), [&](Range range) {
    for (Index i = range.begin; i < range.end; ++i) {
      records_[i] = {rows.IsSparse() ? rows.Read(i, nullptr) : Row{}, linear_->loss.response()[i],
                     shares()[i], survey.sizes[i]};
    }
  });
  if (rows.IsSparse()) {
    sparse_ = std::make_unique<SparseStore>(*linear_, survey, penalty());
  } else {
    dense_ = std::make_unique<DenseStore>(*linear_, survey, penalty());
  }
  return survey;
}

Vector RowMethod::Absorbed(Vector x) const {
  if (sparse_) sparse_->Absorb(1, x);
  return x;
}

Vector RowMethod::Released(Vector x) const {
  Clamp(x);
  if (sparse_) sparse_->Absorb(-1, x);
  return x;
}

void RowMethod::Load(const Vector& x, const Vector& memory) const {
  dense_ ? dense_->Load(x, memory) : sparse_->Load(x, memory);
}

void RowMethod::Unload(Vector& x, Vector& memory) const {
  dense_ ? dense_->Unload(x, memory) : sparse_->Unload(x, memory);
}

void RowMethod::ForEachPiece(int threads, Index steps, Index batch,
                             absl::FunctionRef<void(int, Range)> task) const {
  // Pieces of about a millisecond, as each begins with an exchange between threads.
  constexpr double kLengthening = 16;
  LockFreePass(threads, steps, work_ * static_cast<double>(steps * batch) / kLengthening, task);
}

}  // namespace nadir
