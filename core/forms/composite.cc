#include "core/forms/composite.h"

#include <algorithm>

namespace nadir {
namespace {

// Each variable's column, and its output.
std::pair<Indices, Indices> ColumnsAndOutputs(IndexSpan variables, Index width) {
  std::pair<Indices, Indices> split;
  for (const Index variable : variables) {
    split.first.push_back(variable % width);
    split.second.push_back(variable / width);
  }
  return split;
}

// Whether one pass over all columns, for all outputs, beats a pass for each output over its own.
bool SharesPass(const Composite& form, IndexSpan variables) {
  return form.outputs() > 1 && !form.design.IsSparse() &&
         3 * std::ssize(variables) > 2 * form.size();
}

}  // namespace

std::vector<OutputPart> Composite::ByOutput(IndexSpan variables) const {
  if (outputs() == 1)
    return {{Consecutive(std::ssize(variables)), {variables.begin(), variables.end()}}};
  std::vector<OutputPart> parts(outputs());
  for (Index s = 0; s < std::ssize(variables); ++s) {
    OutputPart& part = parts[variables[s] / design.columns()];
    part.positions.push_back(s);
    part.columns.push_back(variables[s] % design.columns());
  }
  return parts;
}

Block Composite::Scores(IndexSpan variables, const Vector& values) const {
  Indices used;
  std::vector<double> used_values;
  for (Index s = 0; s < values.size(); ++s) {
    if (values[s] == 0) continue;
    used.push_back(variables[s]);
    used_values.push_back(values[s]);
  }
  const Vector coefficients = AsVector(used_values);
  if (outputs() == 1) return design.Multiply(used, coefficients);
  if (SharesPass(*this, used)) {
    Block all = Block::Zero(design.columns(), outputs());
    for (size_t s = 0; s < used.size(); ++s) all(used[s]) = used_values[s];
    return design.Multiply(Consecutive(design.columns()), all);
  }
  Block scores(design.rows(), outputs());
  Index k = 0;
  for (const OutputPart& part : ByOutput(used)) {
    scores.col(k++) = design.Multiply(part.columns, Gather(coefficients, part.positions));
  }
  return scores;
}

Block Composite::Scores(std::span<const Point* const> points, IndexSpan rows) const {
  if (points.size() == 1 && rows.empty()) return Scores(*points[0]);
  if (design.IsSparse() && !rows.empty()) {
    Block scores(rows.size(), std::ssize(points) * outputs());
    for (Index b = 0; b < std::ssize(points); ++b) {
      scores.middleCols(b * outputs(), outputs()) = Scores(*points[b])(rows, Eigen::all);
    }
    return scores;
  }
  const Index width = design.columns();
  Indices used;
  std::vector<int32_t> places(width, -1);  // Of each column among those used.
  for (const Point* point : points) {
    for (const Index variable : point->variables) places[variable % width] = 0;
  }
  for (Index j = 0; j < width; ++j) {
    if (places[j] < 0) continue;
    places[j] = static_cast<int32_t>(used.size());
    used.push_back(j);
  }
  Block coefficients = Block::Zero(std::ssize(used), std::ssize(points) * outputs());
  for (Index b = 0; b < std::ssize(points); ++b) {
    for (Index s = 0; s < points[b]->values.size(); ++s) {
      const Index variable = points[b]->variables[s];
      coefficients(places[variable % width], b * outputs() + variable / width) =
          points[b]->values[s];
    }
  }
  return rows.empty() ? design.Multiply(used, coefficients)
                      : design.Multiply(rows, used, coefficients);
}

double Composite::ScoreRounding(const Point& point) const {
  double size = 0;
  for (Index s = 0; s < point.values.size(); ++s) {
    size +=
        std::abs(point.values[s]) * design.UncenteredNorm(point.variables[s] % design.columns());
  }
  return kEpsilon / 2 * size;
}

Vector Composite::Correlate(IndexSpan variables, const Block& duals) const {
  if (SharesPass(*this, variables)) return Gather(Flat(design.Correlate(duals)), variables);
  Vector correlations(variables.size());
  Index k = 0;
  for (const OutputPart& part : ByOutput(variables)) {
    const Block found = design.Correlate(part.columns, duals.col(k++));
    for (Index s = 0; s < found.rows(); ++s) correlations[part.positions[s]] = found(s, 0);
  }
  return correlations;
}

Vector Composite::Gradient(const Point& point) const {
  Block duals = point.dual;
  if (duals.size() == 0) loss.Value(Scores(point), &duals);
  return Flat(design.Correlate(duals));
}

double Composite::Objective(const Point& point, double lambda) const {
  return loss.Value(Scores(point)) + penalty.Value(point.variables, point.values, lambda);
}

Point Composite::EmptyPoint() const {
  Block values = Block::Zero(design.columns(), outputs());
  values.row(design.ones()) = loss.BestConstant();
  for (Index j = 0; j < values.rows(); ++j) {
    const Term term = penalty.At(j, 0);
    for (double& value : values.row(j)) value = term.Clamp(value);
  }
  Point point = Point::Of(Flat(values));
  if (outputs() > 1 || penalty.IsPinned(design.ones()) || values.topRows(design.ones()).isZero(0))
    return point;

  // Bounds that exclude 0 spread the scores, and an exponential loss may overflow at the highest.
  const Block scores = Scores(point);
  const double rise = (loss.weights() > 0).select(scores.col(0).array(), -kInfinity).maxCoeff() -
                      values(design.ones(), 0);
  if (loss.Value(scores.array() - rise) >= loss.Value(scores)) return point;
  values(design.ones(), 0) -= rise;
  return Point::Of(Flat(values));
}

void Composite::Hessian(const Curvature& curvature, IndexSpan variables, Precision precision,
                        BlockRef hessian) const {
  if (outputs() == 1) return design.Gram(variables, curvature.diagonal, precision, hessian);
  if (design.IsSparse()) {
    hessian = HessianColumns(curvature, variables, variables);
    return;
  }
  const auto [columns, groups] = ColumnsAndOutputs(variables, design.columns());
  design.GroupedGram(columns, curvature.coupling, groups, precision, hessian);
  hessian *= -1;
  Index k = 0;
  for (const OutputPart& part : ByOutput(variables)) {
    Block own(part.columns.size(), part.columns.size());
    design.Gram(part.columns, curvature.diagonal.col(k++), precision, own);
    hessian(part.positions, part.positions) = own;
  }
}

Block Composite::HessianColumns(const Curvature& curvature, IndexSpan variables,
                                IndexSpan others) const {
  const auto [columns, groups] = ColumnsAndOutputs(others, design.columns());
  if (outputs() == 1) return design.CrossProducts(variables, columns, curvature.diagonal, groups);
  Block products(variables.size(), others.size());
  Index k = 0;
  for (const OutputPart& part : ByOutput(variables)) {
    Block weights = -(curvature.coupling.array().colwise() * curvature.coupling.col(k).array());
    weights.col(k) = curvature.diagonal.col(k);
    products(part.positions, Eigen::all) =
        design.CrossProducts(part.columns, columns, weights, groups);
    ++k;
  }
  return products;
}

}  // namespace nadir
