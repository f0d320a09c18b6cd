#include "core/encoding/inputs.h"

#include <algorithm>
#include <iterator>
#include <unordered_set>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/known.h"
#include "core/encoding/remarks.h"
#include "core/types/catalogue.h"
#include "core/types/column_names.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

using Positions = std::vector<int64_t>;

bool Contains(const Positions& sorted, int64_t position) {
  return std::binary_search(sorted.begin(), sorted.end(), position);
}

absl::StatusOr<Positions> FindLeftOut(const Spec& spec, const Dataset& dataset,
                                      const std::string& response) {
  std::vector<std::string> names = ColumnsLeftOut(spec, response);
  // A column beside the matrix may have the name of one within it, such as V1.
  if (!dataset.IsTable()) {
    const auto beside = [&](const std::string& name) { return dataset.Find(name) != nullptr; };
    const auto roles = names.begin() + std::ssize(spec.data.ignore);
    names.erase(std::remove_if(roles, names.end(), beside), names.end());
  }
  return FindPositions(dataset, "ignore", names);
}

Positions Complement(const Positions& left_out, int64_t width) {
  Positions kept;
  for (int64_t position = 0; position < width; ++position) {
    if (!Contains(left_out, position)) kept.push_back(position);
  }
  return kept;
}

SparseMatrix WithoutEntries(SparseMatrix matrix, const Positions& left_out, Dataset& owner) {
  std::vector<int64_t> starts = {0};
  std::vector<int32_t> indices;
  std::visit(
      [&](auto values) {
        std::vector<typename decltype(values)::value_type> kept;
        for (size_t row = 0; row + 1 < matrix.row_starts.size(); ++row) {
          for (int64_t k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k) {
            if (Contains(left_out, matrix.indices[k])) continue;
            indices.push_back(matrix.indices[k]);
            kept.push_back(values[k]);
          }
          starts.push_back(std::ssize(indices));
        }
        matrix.values = owner.Own(std::move(kept));
      },
      Values(matrix.values));
  matrix.row_starts = owner.Own(std::move(starts));
  matrix.indices = owner.Own(std::move(indices));
  return matrix;
}

GenotypeMatrix KeepMarkers(const GenotypeMatrix& matrix, const Positions& kept, Dataset& owner) {
  const size_t stride = matrix.calls.size() / matrix.columns;
  std::vector<uint8_t> calls(stride * kept.size());
  std::vector<std::string> markers;
  std::vector<std::string> alleles;
  for (const int64_t marker : kept) {
    std::copy_n(&matrix.calls[marker * stride], stride, &calls[markers.size() * stride]);
    markers.push_back(matrix.markers[marker]);
    alleles.push_back(matrix.alleles[marker]);
  }
  return {std::ssize(kept), owner.Own(std::move(calls)), owner.Own(std::move(markers)),
          owner.Own(std::move(alleles))};
}

// Settles whether a column is numbers or levels. Text that is all numbers was sent as text on
// purpose; numbers with other text in deleted rows alone are numbers.
absl::Status SettleType(Column& column, bool categorical, const ColumnEncoding* known,
                        Observations& observations) {
  Dataset& inputs = observations.inputs;
  if (known != nullptr ? !known->levels.empty() : categorical) {
    column.cells = AsText(column, inputs);
    return absl::OkStatus();
  }
  const auto* text = std::get_if<Text>(&column.cells);
  if (text != nullptr && known != nullptr) {
    if (const auto row = FirstNonNumber(column, observations.weights)) {
      return Invalid("{}, column {}: {} is not a number, as in earlier batches; correct the cell",
                     inputs.Place(*row), Quoted(column.name),
                     Quoted(text->levels[text->codes[*row]]));
    }
  } else if (text != nullptr) {
    if (!FirstNonNumber(column, {}) || !TextCensus(*text, observations.weights).MostlyNumbers()) {
      return absl::OkStatus();
    }
    if (const auto row = FirstNonNumber(column, observations.weights)) {
      return Invalid("{}", StrayTextRemark(inputs, column, *row));
    }
  }
  column.cells = Values(AsNumbers(column, inputs));
  return absl::OkStatus();
}

absl::Status SelectTable(const Dataset& dataset, const Positions& kept,
                         const Positions& categorical, Observations& observations) {
  Dataset& inputs = observations.inputs;
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    inputs.columns = DenseColumns(*dense, dataset.rows, kept, inputs);
  } else {
    inputs.columns.reserve(kept.size());
    for (const int64_t position : kept) inputs.columns.push_back(dataset.columns[position]);
  }
  const KnownColumns known(observations.known);
  for (size_t k = 0; k < kept.size(); ++k) {
    Column& column = inputs.columns[k];
    NADIR_RETURN_IF_ERROR(
        SettleType(column, Contains(categorical, kept[k]), known.Find(column.name), observations));
  }
  return absl::OkStatus();
}

absl::StatusOr<Positions> FindUnpenalized(const Spec& spec, const Dataset& dataset,
                                          const Positions& left_out) {
  NADIR_ASSIGN_OR_RETURN(Positions positions,
                         FindPositions(dataset, "unpenalized", spec.linear.unpenalized));
  const auto no_feature = [](std::string_view name) {
    return OptionError("unpenalized", fmt::format("{} is not among the features", Quoted(name)));
  };
  for (const std::string& name : spec.linear.unpenalized) {
    if (!dataset.IsTable() && dataset.Find(name) && !NamedPosition(name)) return no_feature(name);
  }
  for (int64_t& position : positions) {
    if (Contains(left_out, position)) {
      return no_feature(dataset.IsTable() ? dataset.columns[position].name
                                          : MatrixColumnName(dataset, position));
    }
    if (std::holds_alternative<SparseMatrix>(dataset.matrix)) continue;
    position -= std::lower_bound(left_out.begin(), left_out.end(), position) - left_out.begin();
  }
  return positions;
}

}  // namespace

std::vector<std::string> ColumnsLeftOut(const Spec& spec, const std::string& response) {
  std::vector<std::string> names = spec.data.ignore;
  if (!response.empty()) names.push_back(response);
  for (const std::string& name : RoleColumns(spec)) names.push_back(name);
  return names;
}

absl::Status CheckSparseWidth(const Dataset& dataset, int64_t outputs) {
  const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix);
  const int64_t limit = kMaxSparseWidth / outputs;
  if (sparse == nullptr || sparse->columns <= std::max(limit, std::ssize(sparse->indices))) {
    return absl::OkStatus();
  }
  return Invalid(
      "the largest feature index is {}, but there are only {}; the limit is {} features, or one "
      "for each value if that is more. Number the features without gaps",
      MatrixColumnName(dataset, sparse->columns - 1), Counted(std::ssize(sparse->indices), "value"),
      limit);
}

absl::Status SelectInputs(const Spec& spec, const Dataset& dataset, Observations& observations) {
  NADIR_ASSIGN_OR_RETURN(const Positions left_out,
                         FindLeftOut(spec, dataset, observations.response_name));
  NADIR_ASSIGN_OR_RETURN(const Positions categorical,
                         FindPositions(dataset, "categorical", spec.data.categorical));
  NADIR_ASSIGN_OR_RETURN(observations.unpenalized, FindUnpenalized(spec, dataset, left_out));
  const int64_t width = dataset.IsTable() ? std::ssize(dataset.columns) : dataset.MatrixColumns();
  if (std::ssize(left_out) == width) {
    return Invalid("no column is left to be a feature; {}", DescribeColumns(dataset));
  }

  Dataset& inputs = observations.inputs;
  inputs = {.rows = dataset.rows, .lines = dataset.lines, .owners = dataset.owners};
  if (!dataset.IsTable() && left_out.empty() && categorical.empty()) {
    inputs.matrix = dataset.matrix;
  } else if (dataset.IsTable() || std::holds_alternative<DenseMatrix>(dataset.matrix)) {
    return SelectTable(dataset, Complement(left_out, width), categorical, observations);
  } else if (!categorical.empty()) {
    return OptionError("categorical",
                       "works on tables and dense matrices, not on sparse rows or genotypes");
  } else if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    inputs.matrix = WithoutEntries(*sparse, left_out, inputs);
  } else {
    inputs.matrix =
        KeepMarkers(std::get<GenotypeMatrix>(dataset.matrix), Complement(left_out, width), inputs);
  }
  return absl::OkStatus();
}

absl::Status CheckForIds(const Spec& spec, Observations& observations) {
  constexpr int kMostNotes = 5;
  const std::unordered_set<std::string_view> categorical(spec.data.categorical.begin(),
                                                         spec.data.categorical.end());
  int notes = 0;
  for (const Column& column : observations.inputs.columns) {
    if (categorical.contains(column.name)) continue;
    std::string note;
    if (const auto* text = std::get_if<Text>(&column.cells)) {
      const TextCensus census(*text, observations.weights);
      if (census.AllDistinct()) return Invalid("{}", AllDistinctRemark(column.name));
      if (census.MostlyDistinct()) {
        note = IdRemark(column.name);
      } else if (census.ManyLevels()) {
        note = ManyLevelsRemark(column.name, census);
      }
    } else if (notes < kMostNotes &&
               LooksLikeId(column.name, AsNumbers(column, observations.inputs),
                           observations.weights)) {
      note = IdRemark(column.name);
    }
    if (!note.empty() && notes < kMostNotes) {
      observations.notes.push_back(std::move(note));
      ++notes;
    }
  }
  return absl::OkStatus();
}

}  // namespace nadir
