// Scoring with a model whose columns have names.
#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/inputs.h"
#include "core/prediction/score_sheet.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// The terms of each level of the input. Null for a level that training never saw.
using LevelTerms = std::vector<std::optional<std::span<const ScoreTerm>>>;

// The terms that give the training mean of a text column's effect.
std::vector<ScoreTerm> MeanEffect(const ScoreSheet& sheet, const ColumnEncoding& learned,
                                  int64_t first_feature) {
  std::vector<ScoreTerm> mean(sheet.fit().intercept.size());
  for (int64_t output = 0; output < std::ssize(mean); ++output) mean[output].output = output;
  const int64_t first_level = first_feature - (learned.drops_first_level ? 1 : 0);
  for (const ScoreTerm& term : sheet.TermsOf(first_feature, learned.FeatureCount())) {
    mean[term.output].value += term.value * learned.means[term.feature - first_level];
  }
  return mean;
}

LevelTerms MatchLevels(const ScoreSheet& sheet, const ColumnEncoding& learned,
                       int64_t first_feature, const Text& text) {
  const LevelFinder finder(learned.levels);
  LevelTerms terms(text.levels.size());
  for (size_t code = 0; code < terms.size(); ++code) {
    const std::optional<int32_t> level = finder.Find(text.levels[code]);
    if (!level) continue;
    const int64_t offset = *level - (learned.drops_first_level ? 1 : 0);
    terms[code] = offset < 0 ? std::span<const ScoreTerm>() : sheet.TermsOf(first_feature + offset);
  }
  return terms;
}

void NoteUnseenLevels(ScoreSheet& sheet, std::string_view name, const Text& text,
                      const LevelTerms& terms) {
  std::vector<double> counts = LevelWeights(text, {});
  int64_t rows = 0;
  for (size_t code = 0; code < counts.size(); ++code) {
    if (terms[code]) counts[code] = 0;
    rows += static_cast<int64_t>(counts[code]);
  }
  if (rows == 0) return;
  std::vector<std::string_view> unseen;
  for (const int32_t code : SortedLevels(text, counts)) unseen.push_back(text.levels[code]);
  sheet.Note(fmt::format(
      "column {} has {} unseen in training, in {}: {}; such a row gets the column's mean effect",
      Quoted(name), Counted(std::ssize(unseen), "level"), Counted(rows, "row"), Listed(unseen)));
}

void AddLevels(ScoreSheet& sheet, int64_t column, int64_t first_feature, const Text& text) {
  const ColumnEncoding& learned = sheet.model().encoding.columns[column];
  const LevelTerms terms = MatchLevels(sheet, learned, first_feature, text);
  NoteUnseenLevels(sheet, learned.name, text, terms);
  if (sheet.TermsOf(first_feature, learned.FeatureCount()).empty()) return;
  const std::vector<ScoreTerm> mean = MeanEffect(sheet, learned, first_feature);
  for (int64_t row = 0; row < std::ssize(text.codes); ++row) {
    const int32_t code = text.codes[row];
    if (code < 0) sheet.ReportGap(row, column, /*infinite=*/false);
    sheet.Add(row, code < 0 ? mean : terms[code].value_or(mean), 1);
  }
}

absl::Status AddColumn(ScoreSheet& sheet, int64_t column, int64_t first_feature,
                       const Column& input) {
  Dataset scratch;
  if (!sheet.model().encoding.columns[column].levels.empty()) {
    AddLevels(sheet, column, first_feature, AsText(input, scratch));
    return absl::OkStatus();
  }
  return sheet.AddNumberColumn(column, input, sheet.TermsOf(first_feature));
}

// Without a header, names are positions, and a column more or less would shift them unnoticed. So
// the input must be as wide as the training file, or lack only columns after the last feature.
absl::Status CheckPositions(const Model& model, const Dataset& dataset,
                            std::span<const Column> inputs) {
  const std::vector<ColumnEncoding>& learned = model.encoding.columns;
  const auto numbered = [](const auto& column) { return NamedPosition(column.name).has_value(); };
  // Any other name shows that there is a header, unless it is that of a response from --y.
  const auto headerless = [&](const Column& input) {
    return numbered(input) || input.name == dataset.response;
  };
  if (!std::all_of(learned.begin(), learned.end(), numbered) ||
      !std::all_of(inputs.begin(), inputs.end(), headerless)) {
    return absl::OkStatus();
  }
  const int64_t width = std::count_if(inputs.begin(), inputs.end(), numbered);
  const int64_t features = std::ssize(learned);
  const int64_t last_feature = NamedPosition(learned.back().name).value();
  int64_t trained = last_feature + 1;
  for (const std::string& name : ColumnsLeftOut(model.spec, model.encoding.response)) {
    trained = std::max(trained, NamedPosition(name).value_or(-1) + 1);
  }
  const int64_t least = last_feature + 1 == features ? features : trained;
  if (width >= least && width <= trained) return absl::OkStatus();
  return Invalid(
      "the model knows its columns by position, from a file of {}, but {}; give the same columns "
      "in the same order, the response too",
      Counted(trained, "column"), DescribeColumns(dataset));
}

// The input's columns. A dense matrix's copies, if needed, go to `owner`.
std::vector<Column> InputColumns(const Dataset& dataset, Dataset& owner) {
  const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  if (dense == nullptr) return dataset.columns;
  std::vector<int64_t> positions(dense->columns);
  std::iota(positions.begin(), positions.end(), 0);
  return DenseColumns(*dense, dataset.rows, positions, owner);
}

absl::Status AbsentColumns(const Dataset& dataset, std::span<const std::string_view> absent) {
  std::vector<std::string_view> names;
  names.reserve(dataset.columns.size());
  for (const Column& column : dataset.columns) names.push_back(column.name);
  return Invalid("the input lacks {} that the model needs: {}{}; {}",
                 Counted(std::ssize(absent), "column"), Listed(absent),
                 absent.size() == 1 ? Suggestion(absent.front(), names) : "",
                 DescribeColumns(dataset));
}

}  // namespace

absl::Status AddTable(ScoreSheet& sheet) {
  const Dataset& dataset = sheet.dataset();
  Dataset scratch;
  const std::vector<Column> inputs = InputColumns(dataset, scratch);
  NADIR_RETURN_IF_ERROR(CheckPositions(sheet.model(), dataset, inputs));
  std::unordered_map<std::string_view, const Column*> by_name;
  for (const Column& input : inputs) by_name.emplace(input.name, &input);

  const std::vector<ColumnEncoding>& learned = sheet.model().encoding.columns;
  std::vector<std::string_view> needed;
  std::vector<std::string_view> unused;
  int64_t feature = 0;
  for (int64_t column = 0; column < std::ssize(learned); ++column) {
    const int64_t count = learned[column].FeatureCount();
    if (const auto input = by_name.find(learned[column].name); input != by_name.end()) {
      NADIR_RETURN_IF_ERROR(AddColumn(sheet, column, feature, *input->second));
    } else {
      (sheet.TermsOf(feature, count).empty() ? unused : needed).push_back(learned[column].name);
    }
    feature += count;
  }
  if (!needed.empty()) return AbsentColumns(dataset, needed);
  if (unused.size() == learned.size()) return AbsentColumns(dataset, unused);
  if (!unused.empty()) {
    sheet.Note(fmt::format("the input lacks {} with no effect in this model: {}",
                           Counted(std::ssize(unused), "column"), Listed(unused)));
  }
  return absl::OkStatus();
}

}  // namespace nadir
