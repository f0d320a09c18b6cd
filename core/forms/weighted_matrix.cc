#include "core/forms/weighted_matrix.h"

#include <algorithm>

#include "core/design/fine_products.h"
#include "core/linalg/interrupt.h"
#include "core/linalg/products.h"

namespace nadir {
namespace {

// Of conjugate gradients: what is left of A'b.
constexpr double kAccuracy = 1e-12;

// In nanoseconds on two cores, of which only ratios matter.
double CholeskyTime(double side) { return side * side * (5 + side / 120); }

Indices Picked(const Indices& indices, IndexSpan positions) {
  Indices picked;
  for (const Index position : positions) picked.push_back(indices[position]);
  return picked;
}

}  // namespace

WeightedMatrix::WeightedMatrix(const Design& design, Indices columns, const Array& weights)
    : design_(&design), columns_(std::move(columns)) {
  const Index count = (weights > 0).count();
  Rows rows{Indices(count), Vector(count)};
  for (Index i = 0, r = 0; r < count; ++i) {
    rows.indices[r] = i;
    rows.roots[r] = weights[i];
    r += weights[i] > 0 ? 1 : 0;
  }
  rows.roots = rows.roots.cwiseSqrt();
  rows_ = std::make_shared<Rows>(std::move(rows));
}

WeightedMatrix WeightedMatrix::Transposed() const {
  WeightedMatrix other = *this;
  other.is_transposed_ = !is_transposed_;
  return other;
}

WeightedMatrix WeightedMatrix::Select(IndexSpan positions) const {
  WeightedMatrix part = *this;
  if (is_transposed_) {
    part.rows_ = std::make_shared<Rows>(
        Rows{Picked(rows_->indices, positions), Gather(rows_->roots, positions)});
  } else {
    part.columns_ = Picked(columns_, positions);
  }
  return part;
}

Block WeightedMatrix::Weigh(const ConstBlockRef& values) const {
  if (rows_->roots.size() == design_->rows())
    return values.array().colwise() * rows_->roots.array();
  Block weighed(rows_->indices.size(), values.cols());
  for (Index v = 0; v < values.cols(); ++v) {
    for (Index r = 0; r < rows_->roots.size(); ++r)
      weighed(r, v) = rows_->roots[r] * values(rows_->indices[r], v);
  }
  return weighed;
}

Block WeightedMatrix::Spread(const ConstBlockRef& vectors) const {
  if (rows_->roots.size() == design_->rows()) return Weigh(vectors);
  Block spread = Block::Zero(design_->rows(), vectors.cols());
  for (Index v = 0; v < vectors.cols(); ++v) {
    for (Index r = 0; r < rows_->roots.size(); ++r)
      spread(rows_->indices[r], v) = rows_->roots[r] * vectors(r, v);
  }
  return spread;
}

Block WeightedMatrix::Apply(const Block& vectors, bool correlates) const {
  CheckInterrupt();
  return correlates ? design_->Correlate(columns_, Spread(vectors))
                    : Weigh(design_->Multiply(columns_, vectors));
}

Block WeightedMatrix::CorrelateFinely(const Block& vectors) const {
  if (is_transposed_ || IsSparse()) return Correlate(vectors);
  return nadir::CorrelateFinely(*design_, columns_, Spread(vectors));
}

Block WeightedMatrix::Dense() const {
  Block dense = design_->Dense(rows_->indices, columns_);
  dense.array().colwise() *= rows_->roots.array();
  if (is_transposed_) return dense.transpose();
  return dense;
}

Block WeightedMatrix::Gram(Precision precision) const {
  if (columns() == 0) return {};
  if (is_transposed_ && design_->IsSparse()) return SparseRowGram();
  if (is_transposed_) {
    return design_->RowGram(rows_->indices, columns_, rows_->roots, Vector::Ones(rows()),
                            precision);
  }
  Block gram(columns(), columns());
  design_->Gram(columns_, Spread(rows_->roots), precision, gram);
  return gram;
}

Block WeightedMatrix::SparseRowGram() const {
  Block gram(columns(), columns());
  for (Index i = 0; i < columns(); ++i)
    gram.col(i) = Correlate(Multiply(Vector::Unit(columns(), i)));
  MirrorUpperTriangle(gram);
  return gram;
}

Vector WeightedMatrix::CenteringNoise() const {
  constexpr double kFifteenDigits = 2e-15;
  const Vector noise =
      kFifteenDigits * Gather(design_->centers().cwiseQuotient(design_->scales()), columns_);
  return is_transposed_ ? rows_->roots * noise.norm()
                        : Vector(noise.cwiseAbs()) * rows_->roots.norm();
}

bool WeightedMatrix::CanFactor() const {
  const Index side = std::min(rows(), columns());
  return side <= kLargestFactoredSide || !design_->IsSparse();
}

double WeightedMatrix::FactoringSteps() const {
  const auto side = static_cast<double>(std::min(rows(), columns()));
  const double entries = design_->Entries(columns_);
  if (!design_->IsSparse()) return side / 80 + CholeskyTime(side) / (1 + entries);
  const double forming = columns_.size() > rows_->indices.size()
                             ? side
                             : entries / static_cast<double>(rows_->indices.size()) + side / 100;
  return forming + CholeskySteps(side, entries, static_cast<double>(rows() + columns()));
}

bool WeightedMatrix::FavorsIteration() const {
  return design_->IsSparse() && (!CanFactor() || FactoringSteps() > 400);
}

bool WeightedMatrix::MayBeQuick() const {
  return design_->IsSparse() && !IsWide() && columns() >= 500 && FactoringSteps() >= 50;
}

ConjugateGradient WeightedMatrix::NormalEquations(const Vector& b) const {
  return {[this](const Vector& d) -> Vector { return Correlate(Multiply(d)); }, Correlate(b)};
}

std::optional<Vector> WeightedMatrix::SolveIteratively(const Vector& b, Index most_steps) const {
  ConjugateGradient solver = NormalEquations(b);
  const double accuracy = kAccuracy * solver.residual().norm();
  solver.Run(accuracy, most_steps);
  if (!(solver.residual().norm() <= accuracy)) return std::nullopt;
  return solver.x();
}

std::optional<Vector> WeightedMatrix::SolveIfQuick(const Vector& b, double accuracy) const {
  constexpr double kHeadStart = 5;
  const double most_steps = FactoringSteps() / 2;
  ConjugateGradient solver = NormalEquations(b);
  const double first = solver.residual().norm();
  for (Index step = 0; !(solver.residual().norm() <= accuracy * first); ++step) {
    const double due = std::pow(kAccuracy, (static_cast<double>(step) - kHeadStart) / most_steps);
    if (!(solver.residual().norm() <= due * first) || !solver.Step()) return std::nullopt;
  }
  return solver.x();
}

std::optional<Vector> WeightedMatrix::NullProbeIfQuick() const {
  if (!MayBeQuick()) return std::nullopt;
  // A short column would pass for a dependent one.
  const Vector norms = Gather(design_->norms(), columns_);
  if (!(norms.minCoeff() > 1e-3 * norms.maxCoeff())) return std::nullopt;
  const Vector noise = kDependence * norms + CenteringNoise();
  Vector null = Probe(columns());
  // The second solve refines the first.
  for (const double accuracy : {1e-10, 1e-6}) {
    const std::optional<Vector> seen = SolveIfQuick(Multiply(null), accuracy);
    if (!seen) return std::nullopt;
    null -= *seen;
    if (null.norm() <= 1e-7) return Vector::Zero(columns());
  }
  if (!(Multiply(null).norm() <= null.cwiseProduct(noise).norm())) return std::nullopt;
  return null;
}

double CholeskySteps(double side, double entries, double lines) {
  return CholeskyTime(side) / (1 + 2 * entries + 8 * lines);
}

WeightedMatrix FreeColumns(const Composite& form, double lambda) {
  Indices columns;
  const Index ones = form.design.ones();
  if (!form.penalty.IsPinned(ones)) columns.push_back(ones);
  for (Index j = 0; j < ones; ++j) {
    if (form.penalty.IsPinned(j)) continue;
    if (lambda == 0 || !form.penalty.IsPenalized(j)) columns.push_back(j);
  }
  return {form.design, std::move(columns), form.loss.weights()};
}

WeightedMatrix PenalizedColumns(const Composite& form) {
  Indices columns;
  for (Index j = 0; j < form.design.ones(); ++j) {
    if (form.penalty.IsPenalized(j) && !form.penalty.IsPinned(j)) columns.push_back(j);
  }
  return {form.design, std::move(columns), form.loss.weights()};
}

}  // namespace nadir
