#include "tests/core/encoding/tables.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/encoding/cells.h"
#include "core/encoding/entries.h"

namespace nadir::tables {

Dataset WithNumbers(Dataset dataset, std::string name, Numbers cells) {
  dataset.rows = std::ssize(cells);
  dataset.columns.push_back({std::move(name), Values(dataset.Own(std::move(cells)))});
  return dataset;
}

Dataset WithWords(Dataset dataset, std::string name, const Words& cells) {
  std::unordered_map<std::string, int32_t> code_of = {{"", -1}};
  Words levels;
  std::vector<int32_t> codes;
  for (const std::string& cell : cells) {
    const auto [entry, is_new] = code_of.try_emplace(cell, levels.size());
    if (is_new) levels.push_back(cell);
    codes.push_back(entry->second);
  }
  dataset.rows = std::ssize(cells);
  dataset.columns.push_back({std::move(name), Text{dataset.Own(codes), dataset.Own(levels)}});
  return dataset;
}

Dataset Table(std::string_view text) {
  const Words lines = absl::StrSplit(std::string(text), '|');
  std::vector<Words> rows;
  for (const std::string& line : lines) rows.push_back(absl::StrSplit(line, ','));
  Dataset dataset;
  for (size_t j = 0; j < rows[0].size(); ++j) {
    Words words;
    Numbers numbers;
    bool is_text = false;
    for (size_t i = 1; i < rows.size(); ++i) {
      words.push_back(rows[i].at(j));
      numbers.push_back(ParseNumber(words.back()).value_or(kNone));
      is_text = is_text || (std::isnan(numbers.back()) && !words.back().empty());
    }
    dataset =
        is_text ? WithWords(dataset, rows[0][j], words) : WithNumbers(dataset, rows[0][j], numbers);
  }
  return dataset;
}

Dataset Dense(const Rows& rows, bool column_major) {
  const size_t width = rows[0].size();
  Numbers values(rows.size() * width);
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; j < width; ++j) {
      values[column_major ? j * rows.size() + i : i * width + j] = rows[i][j];
    }
  }
  Dataset dataset{.rows = std::ssize(rows)};
  dataset.matrix = DenseMatrix{std::ssize(rows[0]), column_major, dataset.Own(values)};
  return dataset;
}

Dataset Sparse(const Rows& rows, int32_t first_index) {
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  Numbers values;
  for (const Numbers& row : rows) {
    for (int32_t j = 0; j < std::ssize(row); ++j) {
      if (row[j] == 0) continue;
      indices.push_back(j);
      values.push_back(row[j]);
    }
    starts.push_back(std::ssize(indices));
  }
  Dataset dataset{.rows = std::ssize(rows)};
  dataset.matrix = SparseMatrix{std::ssize(rows[0]), dataset.Own(starts), dataset.Own(indices),
                                dataset.Own(values), first_index};
  return dataset;
}

Dataset Genotypes(const Rows& counts, Words markers, Words alleles) {
  Dataset dataset{.rows = std::ssize(counts[0])};
  const size_t stride = (dataset.rows + 3) / 4;
  std::vector<uint8_t> calls(stride * counts.size());
  for (size_t j = 0; j < counts.size(); ++j) {
    for (size_t i = 0; i < counts[j].size(); ++i) {
      const double count = counts[j][i];
      const int code = std::isnan(count) ? 1 : count == 2 ? 0 : count == 1 ? 2 : 3;
      calls[j * stride + i / 4] |= code << (2 * (i % 4));
    }
  }
  dataset.matrix = GenotypeMatrix{std::ssize(counts), dataset.Own(calls),
                                  dataset.Own(std::move(markers)), dataset.Own(std::move(alleles))};
  return dataset;
}

Spec SpecFor(std::string problem, DataOptions data) {
  if (!data.target) data.target = "y";
  return {.problem = std::move(problem), .data = std::move(data)};
}

absl::StatusOr<Observations> Observed(const Spec& spec, const Dataset& dataset) {
  EXPECT_EQ(CheckStructure(dataset), absl::OkStatus());
  return Observe(spec, dataset, MatrixCheck::kScan);
}

EncodedData Encoded(const Spec& spec, const Dataset& dataset, bool drop_first_levels) {
  const Observations observations = Observed(spec, dataset).value();
  return Encode(spec, dataset, observations, observations.weights, drop_first_levels,
                MatrixCheck::kScan)
      .value();
}

Rows RowsOf(const Features& features) {
  Rows rows(features.rows, Numbers(features.columns));
  if (const auto* list = std::get_if<ColumnList>(&features.matrix)) {
    for (int64_t i = 0; i < features.rows; ++i) {
      for (int64_t j = 0; j < features.columns; ++j) rows[i][j] = list->columns[j][i];
    }
    return rows;
  }
  const auto* dense = std::get_if<DenseMatrix>(&features.matrix);
  const Dataset view{features.rows,
                     dense ? Matrix(*dense) : Matrix(std::get<SparseMatrix>(features.matrix))};
  ForEachEntry(view, [&](int64_t i, int64_t j, int64_t k) {
    rows[i][j] = At(*StoredValues(view.matrix), k);
  });
  return rows;
}

Fit FitOf(double lambda, Numbers intercept, const Numbers& coefficients) {
  Fit fit{.lambda = lambda, .intercept = std::move(intercept)};
  for (int64_t k = 0; k < std::ssize(coefficients); ++k) {
    if (coefficients[k] == 0) continue;
    fit.indices.push_back(k);
    fit.values.push_back(coefficients[k]);
  }
  return fit;
}

Model ModelOf(const Spec& spec, const Dataset& training, Numbers intercept,
              const Numbers& coefficients, bool drop_first_levels) {
  return {.spec = spec,
          .summary = {.status = SolveStatus::kOptimal},
          .encoding = Encoded(spec, training, drop_first_levels).encoding,
          .path = {FitOf(1, std::move(intercept), coefficients)},
          .chosen = 0};
}

Numbers NumbersIn(const Predictions& predictions, std::string_view column) {
  Dataset scratch;
  const std::span<const double> cells = AsNumbers(*predictions.table.Find(column), scratch);
  return {cells.begin(), cells.end()};
}

Words LabelsIn(const Predictions& predictions) {
  const Text& text = std::get<Text>(predictions.table.columns[0].cells);
  Words labels;
  for (const int32_t code : text.codes) labels.push_back(code < 0 ? "" : text.levels[code]);
  return labels;
}

testing::AssertionResult Close(const Numbers& got, const Numbers& wanted) {
  const auto close = [](double a, double b) {
    return std::isnan(b) ? std::isnan(a) : std::abs(a - b) <= 1e-12 * (1 + std::abs(b));
  };
  if (std::ranges::equal(got, wanted, close)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "got " << testing::PrintToString(got);
}

testing::AssertionResult Mentions(const Words& messages, const Words& parts) {
  for (const std::string& message : messages) {
    const auto inside = [&](const std::string& part) { return message.find(part) != message.npos; };
    if (std::ranges::all_of(parts, inside)) return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got " << testing::PrintToString(messages);
}

testing::AssertionResult Refused(const absl::Status& status, const Words& parts) {
  if (!absl::IsInvalidArgument(status)) return testing::AssertionFailure() << status.ToString();
  return Mentions({std::string(status.message())}, parts);
}

}  // namespace nadir::tables
