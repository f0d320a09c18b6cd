#include "core/prediction/row_reader.h"

#include <algorithm>

#include "core/encoding/cells.h"
#include "core/prediction/linear_predictions.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// The most linear scores that are held at once.
constexpr Index kMostCells = 1 << 24;

}  // namespace

absl::Status RowReader::ReadScores(const Fit& fit,
                                   absl::FunctionRef<void(Index, std::span<const double>)> visit) {
  const Index features = model_.encoding.features;
  const auto part_of_fit = [&](Range some) {
    Fit part{.intercept = {fit.intercept.begin() + some.begin, fit.intercept.begin() + some.end}};
    for (auto index = std::ranges::lower_bound(fit.indices, some.begin * features);
         index != fit.indices.end() && *index < some.end * features; ++index) {
      part.indices.push_back(*index - some.begin * features);
      part.values.push_back(fit.values[index - fit.indices.begin()]);
    }
    return part;
  };
  return Read(std::ssize(fit.intercept), part_of_fit, visit);
}

absl::StatusOr<Features> RowReader::AsFeatures(bool prefers_sparse) {
  const Encoding& encoding = model_.encoding;
  if (const auto* sparse = std::get_if<SparseMatrix>(&dataset_.matrix)) return Aligned(*sparse);
  const auto* dense = std::get_if<DenseMatrix>(&dataset_.matrix);
  const bool by_position =
      encoding.kind == InputKind::kDense || encoding.kind == InputKind::kSparse;
  if (dense && by_position && dense->columns == encoding.features && AllFinite(dense->values))
    return ByRows({dataset_.rows, dense->columns, *dense});
  return prefers_sparse ? ReadSparse() : ReadDense();
}

absl::Status RowReader::MarkDropped(std::span<double> scores) const {
  for (Index i = 0; i < dataset_.rows; ++i) {
    if (!is_dropped_[i] && std::isnan(scores[i])) {
      return Invalid("{}: the numbers are too large to predict from; check their units",
                     dataset_.Place(i));
    }
    for (size_t k = i; is_dropped_[i] && k < scores.size(); k += dataset_.rows) scores[k] = NAN;
  }
  return absl::OkStatus();
}

absl::Status RowReader::Read(Index outputs, absl::FunctionRef<Fit(Range)> make,
                             absl::FunctionRef<void(Index, std::span<const double>)> visit) {
  const Index rows = dataset_.rows;
  const Index at_once = std::max<Index>(kMostCells / rows, 1);
  for (Index first = 0; first < outputs; first += at_once) {
    const Range some{first, std::min(first + at_once, outputs)};
    std::vector<std::string> repeated;
    NADIR_ASSIGN_OR_RETURN(
        const std::vector<double> scores,
        LinearScores(model_, make(some), dataset_, first == 0 ? notes_ : repeated));
    for (Index i = 0; i < rows; ++i) is_dropped_[i] = is_dropped_[i] || std::isnan(scores[i]);
    for (Index k = 0; k < some.size(); ++k)
      visit(first + k, std::span(scores).subspan(k * rows, rows));
  }
  return absl::OkStatus();
}

template <class Visit>
absl::Status RowReader::ReadEntries(Visit visit) {
  const Index features = model_.encoding.features;
  const auto identity = [&](Range some) {
    Fit fit{.intercept = std::vector<double>(some.size()), .values = std::vector(some.size(), 1.0)};
    for (Index k = 0; k < some.size(); ++k) fit.indices.push_back(k * features + some.begin + k);
    return fit;
  };
  return Read(features, identity, [&](Index j, std::span<const double> column) {
    for (Index i = 0; i < dataset_.rows; ++i) {
      if (std::abs(column[i]) > 0) visit(i, j, column[i]);
    }
  });
}

absl::StatusOr<Features> RowReader::ReadDense() {
  Features rows{dataset_.rows, model_.encoding.features};
  std::vector<double> values(rows.rows * rows.columns);
  NADIR_RETURN_IF_ERROR(
      ReadEntries([&](Index i, Index j, double value) { values[j * rows.rows + i] = value; }));
  rows.matrix = DenseMatrix{rows.columns, /*column_major=*/true, std::span<const double>(values)};
  return ByRows(std::move(rows));
}

absl::StatusOr<Features> RowReader::ReadSparse() {
  std::vector<std::vector<std::pair<Index, double>>> entries(dataset_.rows);
  NADIR_RETURN_IF_ERROR(
      ReadEntries([&](Index i, Index j, double value) { entries[i].emplace_back(j, value); }));
  return Compressed([&](Index i, auto add) {
    for (const auto& [j, value] : entries[i]) add(j, value);
  });
}

absl::StatusOr<Features> RowReader::Aligned(const SparseMatrix& matrix) {
  const Encoding& encoding = model_.encoding;
  // A score that reads every feature brings the notes and the refusals.
  const auto probe = [&](Range /*some*/) {
    return Fit{.intercept = {0},
               .indices = Consecutive(encoding.features),
               .values = std::vector<double>(encoding.features)};
  };
  NADIR_RETURN_IF_ERROR(Read(1, probe, [](Index, std::span<const double>) {}));
  const Index shift =
      encoding.kind == InputKind::kSparse ? matrix.first_index - encoding.first_index : 0;
  const bool imputes = model_.spec.data.missing == "impute";
  const Features given{dataset_.rows, matrix.columns, matrix};
  return Compressed([&](Index i, auto add) {
    ForEachInRow(given, i, [&](Index column, double value) {
      const Index j = column + shift;
      if (j < 0 || j >= encoding.features) return;
      add(j, std::isfinite(value) ? value : (imputes ? encoding.columns[j].means[0] : 0));
    });
  });
}

template <class ReadRow>
Features RowReader::Compressed(ReadRow read_row) const {
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  std::vector<double> values;
  for (Index i = 0; i < dataset_.rows; ++i) {
    read_row(i, [&](Index j, double value) {
      indices.push_back(static_cast<int32_t>(j));
      values.push_back(value);
    });
    starts.push_back(std::ssize(indices));
  }
  Features rows{dataset_.rows, model_.encoding.features};
  rows.matrix = SparseMatrix{rows.columns, Own(rows, std::move(starts)),
                             Own(rows, std::move(indices)), Own(rows, std::move(values))};
  return rows;
}

absl::StatusOr<NewRows> ReadNewRows(const Model& model, const Dataset& dataset,
                                    std::vector<std::string>& notes) {
  const Encoding& encoding = model.encoding;
  const bool is_mostly_indicators =
      encoding.kind == InputKind::kTable && encoding.features > 4 * std::ssize(encoding.columns);
  RowReader reader(model, dataset, notes);
  NewRows rows;
  NADIR_ASSIGN_OR_RETURN(rows.features, reader.AsFeatures(is_mostly_indicators));
  std::vector<double> marks(dataset.rows);
  NADIR_RETURN_IF_ERROR(reader.MarkDropped(marks));
  for (int32_t row = 0; row < dataset.rows; ++row) {
    if (!std::isnan(marks[row])) rows.kept.push_back(row);
  }
  return rows;
}

}  // namespace nadir
