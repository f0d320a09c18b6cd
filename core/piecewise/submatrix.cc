#include "core/piecewise/submatrix.h"

namespace nadir {

Submatrix::Submatrix(const Design& design, Indices rows, Indices columns)
    : design_(&design),
      norms_(Gather(design.norms(), columns)),
      rows_(std::move(rows)),
      columns_(std::move(columns)) {}

Submatrix::Submatrix(const Design& design, IndexSpan rows, IndexSpan columns, const Block& mixtures)
    : norms_(Gather(design.norms(), columns)),
      rows_(Consecutive(std::ssize(rows) + mixtures.cols())),
      columns_(Consecutive(std::ssize(columns))) {
  Block entries(rows_.size(), columns_.size());
  entries.topRows(std::ssize(rows)) = design.Dense(rows, columns);
  entries.bottomRows(mixtures.cols()) = design.Correlate(columns, mixtures).transpose();
  copy_ = std::make_unique<Design>(MakeStorage(std::move(entries)), Vector::Ones(this->rows()),
                                   Standardization());
  design_ = copy_.get();
}

Vector Submatrix::Spread(const Array& values) const {
  if (rows() == design_->rows()) return values;
  Vector spread = Vector::Zero(design_->rows());
  for (Index r = 0; r < rows(); ++r) spread[rows_[r]] = values[r];
  return spread;
}

Array Submatrix::Times(const Array& x) const {
  const Vector product = design_->Multiply(columns_, x.matrix());
  return rows() == design_->rows() ? product : Gather(product, rows_);
}

Array Submatrix::TransposeTimes(const Array& u) const {
  return design_->Correlate(columns_, Spread(u));
}

Block Submatrix::ColumnGram(const Array& weights) const {
  Block gram(columns(), columns());
  design_->Gram(columns_, Spread(weights), Precision::kDouble, gram);
  return gram;
}

Block Submatrix::RowGram(const Array& weights) const {
  return design_->RowGram(rows_, columns_, Vector::Ones(rows()), weights.sqrt(),
                          Precision::kDouble);
}

}  // namespace nadir
