#include "core/ranking/ranking_data.h"

#include <algorithm>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/ranking/queries.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

absl::Status NameQueryColumn(RankingData& data) {
  std::optional<std::string>& query = data.spec.data.query;
  if (query) return absl::OkStatus();
  const std::string usual = kDefaultQueryColumn;
  data.dataset = Respelled(std::move(data.dataset), {&usual, 1});
  if (data.dataset.Find(usual) != nullptr) query = usual;
  // Beside a matrix there is at most the response, so no column can have been meant.
  if (query || (!data.dataset.IsTable() && data.dataset.columns.size() <= 1))
    return absl::OkStatus();
  return OptionError("query", fmt::format("name the column that groups the rows, which is constant "
                                          "if they form one list; {}",
                                          DescribeColumns(data.dataset)));
}

absl::Status DealFolds(RankingData& data) {
  Spec spec = data.spec;
  TuningOptions& tuning = spec.tuning;
  if (!tuning.cv && !tuning.cv_folds) return absl::OkStatus();
  if (!spec.data.query) return OptionError("cv", "needs several queries, and the rows form one");
  if (*std::ranges::max_element(data.observations.response) <= 0)
    return OptionError("cv", "compares by NDCG, which needs a row whose relevance is above 0");
  if (!tuning.cv_group && !tuning.cv_folds) tuning.cv_group = spec.data.query;
  NADIR_ASSIGN_OR_RETURN(data.folds, AssignFolds(spec, data.dataset, data.observations));
  std::vector<int32_t> fold_of(*std::ranges::max_element(data.groups) + 1, -1);
  for (int64_t row = 0; row < data.dataset.rows; ++row) {
    const int32_t fold = data.folds.of_row[row];
    if (fold < 0) continue;
    const int32_t earlier = std::exchange(fold_of[data.groups[row]], fold);
    if (earlier < 0 || earlier == fold) continue;
    return OptionError(tuning.cv_folds ? "cv_folds" : "cv_group",
                       fmt::format("{} would be in another fold than the rest of its query; give "
                                   "all the rows of a query one value",
                                   data.dataset.Place(row)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<int32_t>> QueryGroups(const std::optional<std::string>& column,
                                                 const Dataset& dataset) {
  if (!column) return std::vector<int32_t>(dataset.rows);
  Dataset scratch;
  const std::optional<Column> found = FindColumn(dataset, *column, scratch);
  if (!found) return UnknownColumn(dataset, "query", *column);
  const std::span<const int32_t> codes = AsText(*found, scratch).codes;
  return std::vector(codes.begin(), codes.end());
}

absl::StatusOr<RankingData> ReadRanking(const Spec& spec, const Dataset& dataset) {
  RankingData data{spec, dataset};
  NADIR_RETURN_IF_ERROR(NameQueryColumn(data));
  Observations& observations = data.observations;
  NADIR_ASSIGN_OR_RETURN(observations, Observe(data.spec, data.dataset, MatrixCheck::kScan));
  if (!data.spec.data.query) observations.notes.emplace_back("The rows form one query.");
  NADIR_ASSIGN_OR_RETURN(data.groups, QueryGroups(data.spec.data.query, data.dataset));
  if (Queries(data.groups, observations.response, observations.weights).pairs() == 0) {
    return Invalid(
        "no query has two rows that differ in {}, so there is no order to learn; check --target "
        "and --query",
        Quoted(observations.response_name));
  }
  NADIR_RETURN_IF_ERROR(DealFolds(data));
  return data;
}

}  // namespace nadir
