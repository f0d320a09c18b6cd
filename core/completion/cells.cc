// Using a model on a matrix, or on a table with holes.
#include "core/encoding/cells.h"

#include <absl/algorithm/container.h>

#include "core/completion/passes.h"
#include "core/completion/roles.h"
#include "core/completion/uses.h"
#include "core/encoding/columns.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

// The input's known cells, in the model's columns.
struct PlacedCells {
  KnownEntries entries;
  std::vector<int32_t> lines;  // The model's column for each of a table's, or unknown.
  std::optional<FoundIds> labels;
};

absl::Status WrongWidth(Index found, Index wanted) {
  return Invalid(
      "the input has {} and the model's matrix has {}; give one of the same width, or "
      "pairs under the header row,column",
      Counted(found, "column"), wanted);
}

// By name where both have names, else by position.
absl::StatusOr<std::vector<int32_t>> MatchColumns(const CompletedMatrix& matrix,
                                                  const Dataset& table) {
  const Index width = std::ssize(table.columns);
  const bool has_same_width = width == matrix.columns.size();
  std::vector<int32_t> lines(width);
  absl::c_iota(lines, 0);
  if (has_same_width && (!matrix.columns.IsNamed() || HasNoHeader(table))) return lines;
  if (!matrix.columns.IsNamed()) return WrongWidth(width, matrix.columns.size());
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  lines = matrix.columns.Find(names);
  std::vector<bool> is_found(matrix.columns.size());
  for (int32_t& line : lines) {
    if (line == Axis::kUnknown) continue;
    if (is_found[line])
      line = Axis::kUnknown;
    else
      is_found[line] = true;
  }
  if (const auto absent = absl::c_find(is_found, false); absent != is_found.end()) {
    return Invalid("there is no column {}, which the model has; add it, empty if need be; {}",
                   Quoted(matrix.columns.Names()[absent - is_found.begin()]),
                   DescribeColumns(table));
  }
  return lines;
}

absl::StatusOr<PlacedCells> Place(const CompletedMatrix& matrix, const Dataset& dataset,
                                  Dataset& owner) {
  PlacedCells placed;
  const Index width = matrix.columns.size();
  if (!dataset.IsTable()) {
    if (std::holds_alternative<GenotypeMatrix>(dataset.matrix))
      return Invalid("a model of complete does not read genotypes");
    // A sparse file need not reach the last column.
    const bool is_sparse = std::holds_alternative<SparseMatrix>(dataset.matrix);
    if (is_sparse ? dataset.MatrixColumns() > width : dataset.MatrixColumns() != width)
      return WrongWidth(dataset.MatrixColumns(), width);
    NADIR_ASSIGN_OR_RETURN(placed.entries, MatrixEntries(dataset));
    placed.entries.columns = width;
    return placed;
  }
  NADIR_ASSIGN_OR_RETURN(placed.lines, MatchColumns(matrix, dataset));
  std::vector<const Column*> columns(width);
  for (size_t k = 0; k < placed.lines.size(); ++k) {
    const Column& column = dataset.columns[k];
    if (placed.lines[k] != Axis::kUnknown) {
      columns[placed.lines[k]] = &column;
    } else if (column.name == matrix.model.spec.data.rows) {
      NADIR_ASSIGN_OR_RETURN(placed.labels, FindIds(matrix.rows, dataset, column, owner));
    }
  }
  NADIR_ASSIGN_OR_RETURN(placed.entries, TableEntries(dataset, columns));
  return placed;
}

// Each row's coefficients of v, and its offset.
struct RowModels {
  Block weights;
  Vector offsets;
};

// The ridge regression of each row on v diag(s)^(1/2), which at the optimum gives the rows that the
// model was fitted on as they are.
RowModels FitRows(const CompletedMatrix& matrix, KnownEntries entries) {
  const Spec& spec = matrix.model.spec;
  Offsets offsets = matrix.offsets;
  offsets.rows = spec.matrix.no_center || spec.svm.standardize ? Vector::Zero(entries.rows)
                                                               : BestRowOffsets(entries, offsets);
  offsets.SubtractFrom(entries);
  const Index rank = matrix.s.size();
  if (rank == 0 || entries.size() == 0) return {Block::Zero(rank, entries.rows), offsets.rows};
  const double unit = matrix.s[0];
  const Vector roots = (matrix.s / unit).cwiseSqrt();
  const Block other = AsFactor(matrix.v.transpose() * roots.asDiagonal());
  Block own = Block::Zero(other.rows(), entries.rows);
  Relax(entries, Transposed(entries), other,
        {.scale = 1 / unit,
         .lambda = std::max(matrix.lambda / unit, 1e-10),
         .most_steps = static_cast<int>(4 * rank + 20),
         .reduction = 1e-24},
        own);
  return {unit * roots.asDiagonal() * own.topRows(rank), offsets.rows};
}

RowModels ModelRows(const CompletedMatrix& matrix, const PlacedCells& placed,
                    std::vector<std::string>& notes) {
  const KnownEntries& entries = placed.entries;
  std::vector<int32_t> lines = placed.labels ? placed.labels->lines : std::vector<int32_t>();
  for (auto i = static_cast<int32_t>(lines.size()); i < entries.rows; ++i)
    lines.push_back(matrix.WasFittedOn(entries, i) ? i : Axis::kUnknown);
  const int64_t new_rows = absl::c_count(lines, Axis::kUnknown);
  RowModels rows{Block(matrix.s.size(), entries.rows), Vector(entries.rows)};
  if (new_rows > 0) {
    rows = FitRows(matrix, entries);
    notes.push_back(
        fmt::format("fitted {} that the model has not seen, each from its own known cells",
                    Counted(new_rows, "row")));
  }
  int64_t empty_rows = 0;
  for (Index i = 0; i < entries.rows; ++i) {
    if (entries.CountIn(i) == 0 && !matrix.rows.HasEntries(lines[i])) ++empty_rows;
    if (lines[i] == Axis::kUnknown) continue;
    rows.weights.col(i) = matrix.u.col(lines[i]).cwiseProduct(matrix.s);
    rows.offsets[i] = matrix.offsets.rows[lines[i]];
  }
  int64_t empty_columns = 0;
  for (Index j = 0; j < entries.columns; ++j) empty_columns += matrix.columns.HasEntries(j) ? 0 : 1;
  if (empty_rows + empty_columns > 0) {
    notes.push_back(
        fmt::format("nothing is known of {} and {}, which get the mean and the offsets alone",
                    Counted(empty_rows, "row"), Counted(empty_columns, "column")));
  }
  return rows;
}

}  // namespace

absl::StatusOr<Predictions> ScoreCells(const CompletedMatrix& matrix, const Dataset& dataset) {
  Dataset owner{.owners = dataset.owners};
  NADIR_ASSIGN_OR_RETURN(const PlacedCells placed, Place(matrix, dataset, owner));
  const KnownEntries& entries = placed.entries;
  if (entries.size() == 0) return Invalid("no cell can be scored: all are missing");
  // A sparse file need not reach the last row.
  const bool may_be_short = std::holds_alternative<SparseMatrix>(dataset.matrix);
  if (!placed.labels && entries.rows != matrix.rows.size() &&
      !(may_be_short && entries.rows < matrix.rows.size())) {
    return Invalid(
        "the input has {} and the model's matrix has {}; without labels, the cells to "
        "score must be in the same places",
        Counted(entries.rows, "row"), matrix.rows.size());
  }
  Text names = placed.labels ? std::get<Text>(placed.labels->column.cells)
                             : Text{{}, owner.Own(matrix.rows.Names())};
  FoundIds rows;
  std::vector<int32_t> codes;
  for (int32_t i = 0; i < entries.rows; ++i) {
    rows.lines.insert(rows.lines.end(), entries.CountIn(i),
                      placed.labels ? placed.labels->lines[i] : i);
    codes.insert(codes.end(), entries.CountIn(i), placed.labels ? names.codes[i] : i);
  }
  rows.column.cells = Text{owner.Own(std::move(codes)), names.levels};
  const FoundIds columns{{"", Text{owner.Own(entries.indices), owner.Own(matrix.columns.Names())}},
                         entries.indices};
  return PredictFound(matrix, rows, columns, {entries.values.data(), entries.indices.size()},
                      std::move(owner));
}

absl::StatusOr<Predictions> FillCells(const CompletedMatrix& matrix, const Dataset& dataset) {
  const Index width = matrix.columns.size();
  if (static_cast<double>(dataset.rows * width) > kMostOutputs) {
    return Invalid(
        "filled in, it would have {} x {} cells, which is over {:.0f}; give fewer rows, "
        "or predict the pairs that you need",
        dataset.rows, width, kMostOutputs);
  }
  Predictions result{{.rows = dataset.rows, .owners = dataset.owners}};
  Dataset& table = result.table;
  NADIR_ASSIGN_OR_RETURN(PlacedCells placed, Place(matrix, dataset, table));
  const KnownEntries& entries = placed.entries;
  const RowModels rows = ModelRows(matrix, placed, result.notes);

  std::vector<double> numbers(dataset.rows * width);
  Eigen::Map<Block> filled(numbers.data(), dataset.rows, width);
  Gemm(StridesOf(rows.weights).Transposed(), StridesOf(matrix.v), filled);
  for (Index j = 0; j < width; ++j) {
    filled.col(j) *= matrix.offsets.scales[j];
    filled.col(j).array() += rows.offsets.array() + matrix.Baseline(Axis::kUnknown, j);
  }
  for (Index i = 0; i < entries.rows; ++i) {
    for (int64_t k = entries.starts[i]; k < entries.starts[i + 1]; ++k)
      filled(i, entries.indices[k]) = entries.values[k];
  }
  const DenseMatrix whole{width, /*column_major=*/true, table.Own(std::move(numbers))};
  table.columns = DenseColumns(whole, dataset.rows, Consecutive(width), table);
  if (!dataset.IsTable()) return result;
  std::vector<Column> columns = dataset.columns;
  for (size_t k = 0; k < columns.size(); ++k) {
    if (placed.lines[k] != Axis::kUnknown) columns[k].cells = table.columns[placed.lines[k]].cells;
  }
  table.columns = std::move(columns);
  return result;
}

}  // namespace nadir
