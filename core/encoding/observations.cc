#include "core/encoding/observations.h"

#include <cmath>
#include <numeric>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/inputs.h"
#include "core/encoding/known.h"
#include "core/encoding/labels.h"
#include "core/encoding/missing.h"
#include "core/types/catalogue.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// Works through one dataset, from the weights to the labels.
class Observer {
 public:
  Observer(const Spec& spec, const Dataset& dataset)
      : spec_(spec), dataset_(dataset), kind_(ResponseOf(spec)) {}

  absl::StatusOr<Observations> Run(MatrixCheck check, const Encoding* known) && {
    result_.known = known;
    result_.weights.assign(dataset_.rows, 1);
    NADIR_ASSIGN_OR_RETURN(const Column response, FindResponse());
    NADIR_RETURN_IF_ERROR(ReadWeights());
    NADIR_RETURN_IF_ERROR(DropRowsWithout(spec_, dataset_, response, result_));
    const bool many =
        kind_ == ResponseKind::kManyClasses || kind_ == ResponseKind::kTwoOrMoreClasses;
    const bool classes = many || kind_ == ResponseKind::kTwoClasses;
    const Text labels = classes ? AsText(response, scratch_) : Text{};
    if (classes) NADIR_RETURN_IF_ERROR(ApplyClassWeights(spec_, labels, result_));
    NADIR_RETURN_IF_ERROR(CheckTotalWeight());
    NADIR_RETURN_IF_ERROR(RequireCells("query", spec_.data.query));
    NADIR_RETURN_IF_ERROR(RequireCells("cv_group", spec_.tuning.cv_group));
    NADIR_RETURN_IF_ERROR(RequireCells("cv_folds", spec_.tuning.cv_folds));

    NADIR_RETURN_IF_ERROR(SelectInputs(spec_, dataset_, result_));
    if (known != nullptr) NADIR_RETURN_IF_ERROR(MatchKnownInputs(*known, result_.inputs));
    NADIR_RETURN_IF_ERROR(ApplyMissingRule(spec_, check, result_));
    NADIR_RETURN_IF_ERROR(classes ? AssignLabels(spec_, labels, result_) : ReadResponse(response));
    if (known == nullptr) NADIR_RETURN_IF_ERROR(CheckForIds(spec_, result_));
    if (known == nullptr || dataset_.MatrixColumns() > known->features) {
      NADIR_RETURN_IF_ERROR(CheckSparseWidth(
          dataset_, kind_ == ResponseKind::kManyClasses || result_.labels.size() > 2
                        ? std::ssize(result_.labels)
                        : 1));
    }
    return std::move(result_);
  }

 private:
  absl::StatusOr<Column> Find(std::string_view option, std::string_view name) {
    if (auto column = FindColumn(dataset_, name, scratch_)) return *std::move(column);
    return UnknownColumn(dataset_, option, name);
  }

  // A problem without a response gets one of zeros.
  absl::StatusOr<Column> FindResponse() {
    if (kind_ == ResponseKind::kNone)
      return Column{"", Values(scratch_.Own(std::vector<double>(dataset_.rows)))};
    NADIR_RETURN_IF_ERROR(NameResponse());
    return Find("target", result_.response_name);
  }

  absl::Status NameResponse() {
    const std::string& name = result_.response_name = spec_.data.target.value_or(dataset_.response);
    if (name.empty()) {
      return OptionError(
          "target",
          fmt::format("name the response with --target NAME, or give it with --y FILE; {}",
                      DescribeColumns(dataset_)));
    }
    const std::string taken = fmt::format("{} is the response", Quoted(name));
    if (spec_.data.weights == name) return OptionError("weights", taken);
    if (spec_.data.query == name) return OptionError("query", taken);
    if (spec_.tuning.cv_group == name) return OptionError("cv_group", taken);
    if (spec_.tuning.cv_folds == name) return OptionError("cv_folds", taken);
    return absl::OkStatus();
  }

  absl::Status RequireCells(std::string_view option, const std::optional<std::string>& name) {
    if (!name) return absl::OkStatus();
    NADIR_ASSIGN_OR_RETURN(const Column column, Find(option, *name));
    return DropRowsWithout(spec_, dataset_, column, result_);
  }

  absl::Status ReadWeights() {
    if (!spec_.data.weights) return absl::OkStatus();
    NADIR_ASSIGN_OR_RETURN(const Column column, Find("weights", *spec_.data.weights));
    NADIR_RETURN_IF_ERROR(DropRowsWithout(spec_, dataset_, column, result_));
    NADIR_ASSIGN_OR_RETURN(result_.weights,
                           ReadNumbers(dataset_, column, result_.weights, NumberRole::kWeight));
    return absl::OkStatus();
  }

  absl::Status CheckTotalWeight() const {
    const double total = std::reduce(result_.weights.begin(), result_.weights.end());
    if (total > 0 && std::isfinite(total)) return absl::OkStatus();
    return OptionError(spec_.data.class_weight.empty() ? "weights" : "class_weight",
                       total > 0 ? "the weights are too large to add up; divide them by a constant"
                                 : "every row has weight 0");
  }

  absl::Status ReadResponse(const Column& column) {
    const NumberRole role =
        kind_ == ResponseKind::kCount ? NumberRole::kCount : NumberRole::kResponse;
    NADIR_ASSIGN_OR_RETURN(result_.response, ReadNumbers(dataset_, column, result_.weights, role));
    return absl::OkStatus();
  }

  const Spec& spec_;
  const Dataset& dataset_;
  ResponseKind kind_;
  Dataset scratch_;  // Owns converted columns.
  Observations result_;
};

}  // namespace

absl::StatusOr<std::vector<double>> ReadNumbers(const Dataset& dataset, const Column& column,
                                                std::span<const double> weights, NumberRole role) {
  if (const auto row = FirstNonNumber(column, weights)) {
    const Text& text = std::get<Text>(column.cells);
    return Invalid("{}, column {}: {} is not a number; correct the cell{}", dataset.Place(*row),
                   Quoted(column.name), Quoted(text.levels[text.codes[*row]]),
                   role == NumberRole::kWeight
                       ? ""
                       : ", or use logistic or multinomial if the response holds classes");
  }
  Dataset scratch;
  const std::span<const double> cells = AsNumbers(column, scratch);
  std::vector<double> numbers(cells.size());
  for (int64_t row = 0; row < dataset.rows; ++row) {
    if (weights[row] <= 0) continue;
    if (std::isinf(cells[row])) return InfiniteCell(dataset, row, column.name);
    if (cells[row] < 0 && role != NumberRole::kResponse) {
      return Invalid("{}, column {}: {} is negative, and a {} must be 0 or more",
                     dataset.Place(row), Quoted(column.name), cells[row],
                     role == NumberRole::kWeight ? "weight" : "count");
    }
    numbers[row] = cells[row];
  }
  return numbers;
}

absl::StatusOr<Observations> Observe(const Spec& spec, const Dataset& dataset, MatrixCheck check,
                                     const Encoding* known) {
  return Observer(spec, dataset).Run(check, known);
}

}  // namespace nadir
