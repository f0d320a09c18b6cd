#include "core/prediction/score_sheet.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/encoding/cells.h"
#include "core/encoding/missing.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {

ScoreSheet::ScoreSheet(const Model& model, const Fit& fit, const Dataset& dataset,
                       std::vector<std::string>& notes)
    : model_(model), fit_(fit), dataset_(dataset), notes_(notes), incomplete_(dataset.rows) {
  const int64_t features = model.encoding.features;
  terms_.reserve(fit.indices.size());
  for (size_t k = 0; k < fit.indices.size(); ++k) {
    terms_.push_back({fit.indices[k] % features, fit.indices[k] / features, fit.values[k]});
  }
  if (fit.intercept.size() > 1) std::ranges::stable_sort(terms_, {}, &ScoreTerm::feature);
  scores_.reserve(fit.intercept.size() * dataset.rows);
  for (const double intercept : fit.intercept) {
    scores_.insert(scores_.end(), dataset.rows, intercept);
  }
}

std::span<const ScoreTerm> ScoreSheet::TermsOf(int64_t first_feature, int64_t count) const {
  const auto before = [](const ScoreTerm& term, int64_t feature) { return term.feature < feature; };
  const auto first = std::lower_bound(terms_.begin(), terms_.end(), first_feature, before);
  return {first, std::lower_bound(first, terms_.end(), first_feature + count, before)};
}

void ScoreSheet::AddNumbers(int64_t column, const Values& values,
                            std::span<const ScoreTerm> terms) {
  if (terms.empty()) return;
  const int64_t rows = dataset_.rows;
  std::visit(
      [&](auto cells) {
        if (!AllFinite(values)) {
          for (int64_t row = 0; row < rows; ++row) {
            const double cell = cells[row];
            Add(row, terms, std::isfinite(cell) ? cell : StandIn(row, column, cell));
          }
          return;
        }
        for (const ScoreTerm term : terms) {
          double* scores = &Score(0, term.output);
          for (int64_t row = 0; row < rows; ++row) scores[row] += term.value * cells[row];
        }
      },
      values);
}

absl::Status ScoreSheet::AddNumberColumn(int64_t column, const Column& input,
                                         std::span<const ScoreTerm> terms) {
  if (terms.empty()) return absl::OkStatus();
  if (const auto row = FirstNonNumber(input, {})) {
    const Text& text = std::get<Text>(input.cells);
    return Invalid(
        "{}, column {}: {} is not a number, and training had numbers here; correct the cell",
        dataset_.Place(*row), Quoted(input.name), Quoted(text.levels[text.codes[*row]]));
  }
  Dataset scratch;
  AddNumbers(column, AsNumbers(input, scratch), terms);
  return absl::OkStatus();
}

void ScoreSheet::ReportGap(int64_t row, int64_t column, bool infinite) {
  incomplete_[row] = true;
  const bool refused = infinite || !model_.spec.data.missing;
  if (!refused || (refused_row_ >= 0 && refused_row_ <= row)) return;
  refused_row_ = row;
  refused_column_ = column;
  refused_as_infinite_ = infinite;
}

double ScoreSheet::StandIn(int64_t row, int64_t column, double value) {
  ReportGap(row, column, std::isinf(value));
  return imputes() ? model_.encoding.columns[column].means.front() : 0;
}

absl::Status ScoreSheet::Refusal() const {
  const Encoding& encoding = model_.encoding;
  const std::string name = encoding.columns.empty() ? encoding.FeatureName(refused_column_)
                                                    : encoding.columns[refused_column_].name;
  if (refused_as_infinite_) return InfiniteCell(dataset_, refused_row_, name);
  return Invalid(
      "{}, column {}: the cell is missing; fill it in, or solve again with --missing drop|impute",
      dataset_.Place(refused_row_), Quoted(name));
}

absl::StatusOr<std::vector<double>> ScoreSheet::Finish() && {
  if (refused_row_ >= 0) return Refusal();
  const auto overflow =
      std::find_if(scores_.begin(), scores_.end(), [](double z) { return !std::isfinite(z); });
  if (overflow != scores_.end()) {
    return Invalid("{}: the numbers are too large to predict from; check their units",
                   dataset_.Place((overflow - scores_.begin()) % dataset_.rows));
  }
  const int64_t incomplete = std::count(incomplete_.begin(), incomplete_.end(), true);
  if (incomplete == 0) return std::move(scores_);
  if (imputes()) {
    Note(fmt::format("imputed missing cells in {} with the training means",
                     Counted(incomplete, "row")));
    return std::move(scores_);
  }
  Note(fmt::format("no prediction for {} with a missing cell", Counted(incomplete, "row")));
  for (size_t k = 0; k < scores_.size(); ++k) {
    if (incomplete_[k % dataset_.rows]) scores_[k] = std::numeric_limits<double>::quiet_NaN();
  }
  return std::move(scores_);
}

}  // namespace nadir
