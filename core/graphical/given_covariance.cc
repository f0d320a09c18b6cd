// --covariance: reading the input as S, and refusing what is none.
#include <algorithm>

#include "core/encoding/cells.h"
#include "core/encoding/columns.h"
#include "core/encoding/entries.h"
#include "core/graphical/sample.h"
#include "core/linalg/lapack.h"
#include "core/linalg/share_out.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::graphical {
namespace {

constexpr std::string_view kRemedy = "; if the rows are observations, leave out --covariance";

// The input's square of numbers, less the variables of data.ignore.
struct Layout {
  Indices columns;
  Indices rows;  // The row that goes with each of the columns.
  std::vector<std::string> names;
};

// Text, or 0, 1, 2 or 1, 2, 3 and so on.
bool LabelsRows(const Column& column, int64_t rows) {
  const auto* numbers = std::get_if<Values>(&column.cells);
  for (int64_t row = 0; numbers != nullptr && row < rows; ++row) {
    const double first = At(*numbers, 0);
    if ((first != 0 && first != 1) || At(*numbers, row) != first + static_cast<double>(row))
      return false;
  }
  return true;
}

absl::StatusOr<Layout> FindLayout(const Spec& spec, const Dataset& dataset) {
  if (std::holds_alternative<GenotypeMatrix>(dataset.matrix))
    return Invalid("--covariance: genotypes are no covariance matrix{}", kRemedy);
  NADIR_ASSIGN_OR_RETURN(const std::vector<int64_t> ignored,
                         FindPositions(dataset, "ignore", spec.data.ignore));
  const auto is_ignored = [&](Index j) { return std::ranges::binary_search(ignored, j); };
  const Index width = dataset.IsTable() ? std::ssize(dataset.columns) : dataset.MatrixColumns();
  const bool has_labels = dataset.IsTable() && width > dataset.rows &&
                          (is_ignored(0) || LabelsRows(dataset.columns[0], dataset.rows));
  const Index first = has_labels ? 1 : 0;
  const Index kept = width - std::ssize(ignored) - (has_labels && !is_ignored(0) ? 1 : 0);
  const bool is_square = width - first == dataset.rows;
  if (!is_square && kept != dataset.rows) {
    return Invalid("--covariance: the matrix has {} and {}, so it is not square{}",
                   Counted(dataset.rows, "row"), Counted(kept, "column"), kRemedy);
  }
  if (kept == 0) return Invalid("no column is left to be a variable");
  NADIR_RETURN_IF_ERROR(CheckVariableCount(kept));
  const Text* labels = has_labels ? std::get_if<Text>(&dataset.columns[0].cells) : nullptr;
  Layout layout;
  for (Index j = first; j < width; ++j) {
    if (is_ignored(j)) continue;
    const Index row = is_square ? j - first : std::ssize(layout.rows);
    std::string name = dataset.IsTable() ? dataset.columns[j].name : MatrixColumnName(dataset, j);
    if (labels != nullptr && !is_ignored(0) && labels->codes[row] >= 0 &&
        std::ssize(labels->levels) == dataset.rows && name == PositionName(j))
      name = labels->levels[labels->codes[row]];
    layout.columns.push_back(j);
    layout.rows.push_back(row);
    layout.names.push_back(std::move(name));
  }
  return layout;
}

absl::StatusOr<Block> ReadEntries(const Dataset& dataset, const Layout& layout) {
  const Index size = std::ssize(layout.columns);
  Block s(size, size);
  if (const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix)) {
    // A matrix by rows is read as its transpose, which is to be the same.
    const Indices& inner = dense->column_major ? layout.rows : layout.columns;
    const Indices& outer = dense->column_major ? layout.columns : layout.rows;
    const Index step = dense->column_major ? dataset.rows : dense->columns;
    ForEachRange(size, static_cast<double>(s.size()), [&](Range range) {
      const auto copy = [&](auto values) {
        for (Index j = range.begin; j < range.end; ++j) {
          for (Index i = 0; i < size; ++i) s(i, j) = values[outer[j] * step + inner[i]];
        }
      };
      std::visit(copy, dense->values);
    });
  } else if (const auto* sparse = std::get_if<SparseMatrix>(&dataset.matrix)) {
    s.setZero();
    const auto place = [](const Indices& list, Index index) {
      const auto found = std::ranges::lower_bound(list, index);
      return found != list.end() && *found == index ? found - list.begin() : -1;
    };
    ForEachEntry(dataset, [&](int64_t row, int64_t column, int64_t k) {
      const Index i = place(layout.rows, row);
      const Index j = place(layout.columns, column);
      if (i >= 0 && j >= 0) s(i, j) = At(sparse->values, k);
    });
  } else {
    for (Index j = 0; j < size; ++j) {
      Dataset scratch;
      const std::span<const double> cells = AsNumbers(dataset.columns[layout.columns[j]], scratch);
      for (Index i = 0; i < size; ++i) s(i, j) = cells[layout.rows[i]];
    }
  }
  if (AllFinite(std::span<const double>(s.data(), s.size()))) return s;
  const auto* dense = std::get_if<DenseMatrix>(&dataset.matrix);
  if (dense != nullptr && !dense->column_major) s.transposeInPlace();
  const Index k = std::find_if_not(s.data(), s.data() + s.size(),
                                   [](double entry) { return std::isfinite(entry); }) -
                  s.data();
  return Invalid(
      "{}, column {}: a covariance matrix needs a finite number in every cell, on both "
      "sides of the diagonal",
      dataset.Place(layout.rows[k % size]), Quoted(layout.names[k / size]));
}

// How far saving may have moved an entry, judged from its digits: by `absolute`, or by `relative`
// times the entry. Single precision is always allowed for.
struct Rounding {
  double absolute = 0;
  double relative = 1e-6;
};

Rounding FindRounding(const Block& s) {
  const auto is_whole = [](double x) { return std::abs(x - std::round(x)) <= 1e-14 * std::abs(x); };
  const auto all = [&](const auto& test) {
    return std::all_of(s.data(), s.data() + s.size(), test);
  };
  // Fewer than two digits are taken for exact ones that happen to end early.
  const double coarsest = std::floor(std::log10(std::max(s.diagonal().maxCoeff(), 1e-280))) - 2;
  Rounding rounding;
  for (int digits = 0; digits < 10 && rounding.absolute == 0; ++digits) {
    const double unit = std::pow(10, coarsest - digits);
    if (all([&](double x) { return is_whole(x / unit); })) rounding.absolute = unit / 2;
  }
  for (int digits = 2; digits < 6; ++digits) {
    const auto fits = [&](double x) {
      return x == 0 || is_whole(x / std::pow(10, std::floor(std::log10(std::abs(x))) - digits));
    };
    if (!all(fits)) continue;
    rounding.relative = std::pow(10, -digits) / 2;
    break;
  }
  return rounding;
}

absl::Status Symmetrize(const Layout& layout, const Rounding& rounding, Block& s) {
  constexpr Index kBand = 16;
  const Array roots = s.diagonal().array().sqrt();
  std::vector<absl::Status> faults((s.cols() + kBand - 1) / kBand);
  ShareOut(std::ssize(faults), PartsFor(static_cast<double>(s.size())), [&](int, Index band) {
    for (Index i = band * kBand; i < s.rows(); ++i) {
      for (Index j = band * kBand; j < std::min((band + 1) * kBand, i); ++j) {
        if (std::abs(s(i, j) - s(j, i)) >
            2.1 * std::max(rounding.absolute, rounding.relative * roots[i] * roots[j])) {
          faults[band] =
              Invalid("--covariance: the matrix is not symmetric: {} and {} have both {} and {}{}",
                      Quoted(layout.names[j]), Quoted(layout.names[i]), s(i, j), s(j, i), kRemedy);
          return;
        }
        s(i, j) = s(j, i) = s(i, j) / 2 + s(j, i) / 2;
      }
    }
  });
  for (const absl::Status& fault : faults) NADIR_RETURN_IF_ERROR(fault);
  return absl::OkStatus();
}

// Works in the lower triangle, and restores it.
bool IsDefiniteWith(const Array& slack, Block& s) {
  const Vector diagonal = s.diagonal();
  s.diagonal().array() += slack;
  const bool is_definite = FactorIfDefinite(s);
  s.diagonal() = diagonal;
  MirrorUpperTriangle(s);
  return is_definite;
}

}  // namespace

absl::StatusOr<GivenCovariance> ReadCovariance(const Spec& spec, const Dataset& dataset) {
  NADIR_ASSIGN_OR_RETURN(const Layout layout, FindLayout(spec, dataset));
  GivenCovariance given{.problem = {.penalizes_diagonal = !spec.matrix.no_penalize_diagonal}};
  Block& s = given.problem.covariance;
  NADIR_ASSIGN_OR_RETURN(s, ReadEntries(dataset, layout));
  for (Index j = 0; j < s.cols(); ++j) {
    if (s(j, j) < 0) {
      return Invalid(
          "--covariance: the matrix is not positive semidefinite: {} has the negative "
          "variance {}{}",
          Quoted(layout.names[j]), s(j, j), kRemedy);
    }
    if (s(j, j) > 1e240 || (s(j, j) > 0 && s(j, j) < 1e-240)) {
      return Invalid("--covariance: the variance of {} is {}; rescale the matrix by a power of ten",
                     Quoted(layout.names[j]), s(j, j));
    }
    given.encoding.columns.push_back({layout.names[j]});
  }
  given.encoding.features = s.cols();
  const Rounding rounding = FindRounding(s);
  NADIR_RETURN_IF_ERROR(Symmetrize(layout, rounding, s));
  // Errors of at most e move an eigenvalue by less than e size, and independent ones by about
  // 1.15 e sqrt(size).
  const auto size = static_cast<double>(s.cols());
  given.variances = s.diagonal();
  given.problem.slack = std::min(size - 0.5, 1.5 * std::sqrt(size)) *
                        (rounding.relative * given.variances).max(rounding.absolute + 1e-280);
  return given;
}

absl::Status CheckIsNoCovariance(const Spec& spec, const Dataset& dataset) {
  // A corner of the matrix tells. A smaller one could be symmetric by chance.
  constexpr size_t kFewest = 3;
  constexpr size_t kMost = 64;
  absl::StatusOr<Layout> layout = FindLayout(spec, dataset);
  if (!layout.ok() || layout->rows.size() < kFewest) return absl::OkStatus();
  layout->rows.resize(std::min(layout->rows.size(), kMost));
  layout->columns.resize(layout->rows.size());
  absl::StatusOr<Block> s = ReadEntries(dataset, *layout);
  if (!s.ok() || s->diagonal().minCoeff() <= 0 || s->isDiagonal() ||
      !Symmetrize(*layout, Rounding(), *s).ok()) {
    return absl::OkStatus();
  }
  return Invalid(
      "the input is square and symmetric, like a covariance or correlation matrix; add "
      "--covariance, or if its rows really are observations, put them in another order");
}

absl::Status CheckSemidefinite(Problem& problem, std::vector<std::string>& notes) {
  const Array least = 1e-13 * problem.covariance.diagonal().array() + 1e-280;
  if (IsDefiniteWith(least, problem.covariance)) {
    problem.slack = least;
  } else if (IsDefiniteWith(problem.slack, problem.covariance)) {
    problem.is_singular = true;
    notes.emplace_back(
        "the matrix is positive semidefinite only within the rounding of its digits, so a very "
        "small lambda may have no solution");
  } else {
    return Invalid(
        "--covariance: the matrix is not positive semidefinite, by more than the rounding of its "
        "digits explains. Covariances from pairwise complete rows often are not: give the "
        "observations instead, with --missing drop|impute");
  }
  problem.Survey();
  return absl::OkStatus();
}

}  // namespace nadir::graphical
