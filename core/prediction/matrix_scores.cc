// Scoring where features are known by their position: column j of the input is feature j.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "core/encoding/columns.h"
#include "core/encoding/inputs.h"
#include "core/linalg/parallel.h"
#include "core/prediction/score_sheet.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

absl::Status WrongWidth(const ScoreSheet& sheet, int64_t width) {
  return Invalid("the model takes {}, but the input has {}; {}",
                 Counted(sheet.model().encoding.features, "column"), width,
                 DescribeColumns(sheet.dataset()));
}

template <class CellAt>
double SumOfProducts(std::span<const double> values, CellAt cell) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t k = 0; k < values.size(); ++k) sum += values[k] * cell(k);
  return sum;
}

// A dot product for each row and output. A missing cell spoils its row, which is then done again.
template <class T>
void AddRows(ScoreSheet& sheet, std::span<const T> cells, int64_t width) {
  const Fit& fit = sheet.fit();
  const int64_t rows = sheet.dataset().rows;
  const int64_t outputs = std::ssize(fit.intercept);
  std::vector<int64_t> starts(outputs + 1);
  std::vector<int32_t> features;
  features.reserve(fit.indices.size());
  for (const int64_t index : fit.indices) {
    ++starts[index / width + 1];
    features.push_back(static_cast<int32_t>(index % width));
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const auto add_row = [&](int64_t row) {
    const T* line = &cells[row * width];
    for (int64_t output = 0; output < outputs; ++output) {
      const int64_t first = starts[output];
      const auto values = std::span(fit.values).subspan(first, starts[output + 1] - first);
      sheet.Score(row, output) +=
          std::ssize(values) == width
              ? SumOfProducts(values, [&](size_t k) { return line[k]; })
              : SumOfProducts(values, [&](size_t k) { return line[features[first + k]]; });
    }
  };
  ForEachRange(rows, static_cast<double>(rows * starts.back()), [&](Range range) {
    for (int64_t row = range.begin; row < range.end; ++row) add_row(row);
  });
  for (int64_t row = 0; row < rows; ++row) {
    double total = 0;
    for (int64_t output = 0; output < outputs; ++output) total += sheet.Score(row, output);
    if (std::isfinite(total)) continue;
    for (int64_t k = 0; k < outputs; ++k) sheet.Score(row, k) = fit.intercept[k];
    for (const ScoreTerm& term : sheet.terms()) {
      const double cell = cells[row * width + term.feature];
      sheet.Add(row, {&term, 1},
                std::isfinite(cell) ? cell : sheet.StandIn(row, term.feature, cell));
    }
  }
}

absl::Status AddDense(ScoreSheet& sheet, const DenseMatrix& matrix) {
  if (matrix.columns != sheet.model().encoding.features) return WrongWidth(sheet, matrix.columns);
  const int64_t rows = sheet.dataset().rows;
  std::visit(
      [&](auto cells) {
        if (!matrix.column_major) return AddRows(sheet, cells, matrix.columns);
        for (int64_t j = 0; j < matrix.columns; ++j) {
          sheet.AddNumbers(j, cells.subspan(j * rows, rows), sheet.TermsOf(j));
        }
      },
      matrix.values);
  return absl::OkStatus();
}

// Dot products with dense coefficients, if those take no more room than the matrix. Returns which
// rows are done: not those with a missing cell, or with a feature that training did not see.
template <class T>
std::vector<uint8_t> AddPlainRows(ScoreSheet& sheet, const SparseMatrix& matrix,
                                  std::span<const T> cells, std::span<const ScoreTerm> terms,
                                  int64_t shift) {
  const int64_t rows = sheet.dataset().rows;
  const int64_t outputs = std::ssize(sheet.fit().intercept);
  std::vector<uint8_t> done(rows);
  if (matrix.columns > std::ssize(cells) / outputs) return done;
  // A NaN stands for each unseen feature.
  std::vector<double> weights(matrix.columns * outputs);
  for (int64_t column = 0; column < matrix.columns; ++column) {
    if (column + shift < 0 || column + shift >= sheet.model().encoding.features)
      weights[column * outputs] = NAN;
  }
  for (const ScoreTerm& term : terms) {
    if (term.feature >= shift) weights[(term.feature - shift) * outputs + term.output] = term.value;
  }
  ForEachRange(rows, static_cast<double>(std::ssize(cells) * outputs), [&](Range range) {
    std::vector<double> sums(outputs);
    for (int64_t row = range.begin; row < range.end; ++row) {
      for (int64_t output = 0; output < outputs; ++output) {
        double sum = 0;
        for (int64_t k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k)
          sum += weights[matrix.indices[k] * outputs + output] * cells[k];
        sums[output] = sum;
      }
      if (!std::isfinite(std::reduce(sums.begin(), sums.end()))) continue;
      for (int64_t output = 0; output < outputs; ++output) sheet.Score(row, output) += sums[output];
      done[row] = 1;
    }
  });
  return done;
}

// An index means what it meant in the training file, whichever base this file seemed to have.
void AddSparse(ScoreSheet& sheet, const SparseMatrix& matrix) {
  const Encoding& encoding = sheet.model().encoding;
  const bool same_format = encoding.kind == InputKind::kSparse;
  const int64_t shift = same_format ? matrix.first_index - encoding.first_index : 0;
  // The terms of feature j are [starts[j], starts[j + 1]).
  const std::span<const ScoreTerm> terms = sheet.TermsOf(0, matrix.columns + shift);
  const int64_t reach = terms.empty() ? 0 : terms.back().feature + 1;
  std::vector<int64_t> starts(reach + 1);
  for (const ScoreTerm& term : terms) ++starts[term.feature + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::unordered_set<int64_t> unseen;
  int64_t ignored = 0;
  const std::vector<uint8_t> done = std::visit(
      [&](auto cells) { return AddPlainRows(sheet, matrix, cells, terms, shift); }, matrix.values);
  for (int64_t row = 0; row < std::ssize(done); ++row) {
    if (done[row] != 0) continue;
    for (int64_t k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
      const int64_t j = matrix.indices[k] + shift;
      if (j < 0 || j >= encoding.features) {
        unseen.insert(j);
        ++ignored;
      } else if (j < reach && starts[j] < starts[j + 1]) {
        const double cell = At(matrix.values, k);
        sheet.Add(row, terms.subspan(starts[j], starts[j + 1] - starts[j]),
                  std::isfinite(cell) ? cell : sheet.StandIn(row, j, cell));
      }
    }
  }
  if (ignored == 0) return;
  sheet.Note(fmt::format("ignored {} of {} unseen in training, whose features were {} to {}",
                         Counted(ignored, "value"), Counted(std::ssize(unseen), "feature"),
                         encoding.FeatureName(0), encoding.FeatureName(encoding.features - 1)));
}

// A table's columns in order, but for those that had another part in training.
absl::Status AddColumnsInOrder(ScoreSheet& sheet) {
  const Dataset& dataset = sheet.dataset();
  const Model& model = sheet.model();
  const std::vector<std::string> left_out = ColumnsLeftOut(model.spec, model.encoding.response);
  std::vector<const Column*> inputs;
  for (const Column& column : dataset.columns) {
    const bool has_part = std::count(left_out.begin(), left_out.end(), column.name) > 0;
    if (column.name == dataset.response || (has_part && !NamedPosition(column.name))) continue;
    inputs.push_back(&column);
  }
  if (std::ssize(inputs) != model.encoding.features) return WrongWidth(sheet, std::ssize(inputs));
  for (int64_t j = 0; j < std::ssize(inputs); ++j) {
    NADIR_RETURN_IF_ERROR(sheet.AddNumberColumn(j, *inputs[j], sheet.TermsOf(j)));
  }
  if (inputs.front()->name != PositionName(0)) {
    sheet.Note("the model has no column names, so the input's columns are taken in order");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddMatrix(ScoreSheet& sheet) {
  const Matrix& matrix = sheet.dataset().matrix;
  if (const auto* dense = std::get_if<DenseMatrix>(&matrix)) return AddDense(sheet, *dense);
  if (const auto* sparse = std::get_if<SparseMatrix>(&matrix)) {
    AddSparse(sheet, *sparse);
    return absl::OkStatus();
  }
  return AddColumnsInOrder(sheet);
}

}  // namespace nadir
