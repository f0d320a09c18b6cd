#include "core/completion/completed_matrix.h"

#include <absl/algorithm/container.h>

#include <bit>

#include "core/api/family.h"
#include "core/completion/factors.h"
#include "core/encoding/cells.h"
#include "core/types/status.h"

namespace nadir {
namespace {

// A hash of a row's entries, short enough for a double. Models store it, so it must not change.
double Fingerprint(const KnownEntries& entries, Index row) {
  uint64_t hash = 1;
  for (int64_t k = entries.starts[row]; k < entries.starts[row + 1]; ++k) {
    for (const uint64_t word :
         {static_cast<uint64_t>(entries.indices[k]), std::bit_cast<uint64_t>(entries.values[k])}) {
      hash = std::rotl((hash ^ word) * 0x9e3779b97f4a7c15, 29) + 1;
    }
  }
  return static_cast<double>(hash >> 11);
}

template <class T, class Whole>
Tensor TensorOf(const std::vector<Whole>& numbers) {
  return Tensor::Of(std::vector<T>(numbers.begin(), numbers.end()));
}

std::vector<bool> RowsWithEntries(const Annex& annex) {
  const std::span<const double> starts = annex.Find("known_starts")->As<double>();
  std::vector<bool> has_entries(starts.size() - 1);
  for (size_t i = 0; i < has_entries.size(); ++i) has_entries[i] = starts[i] < starts[i + 1];
  return has_entries;
}

std::vector<bool> ColumnsWithEntries(const Annex& annex) {
  std::vector<bool> has_entries(annex.Find("column_offset")->size());
  std::visit(
      [&](auto columns) {
        for (const auto column : columns) has_entries[static_cast<size_t>(column)] = true;
      },
      annex.Find("known_columns")->values);
  return has_entries;
}

}  // namespace

void StorePattern(const GivenMatrix& given, Annex& annex) {
  const KnownEntries& entries = given.entries;
  annex.arrays["known_starts"] = TensorOf<double>(entries.starts);
  annex.arrays["known_columns"] = entries.columns <= 1 << 24 ? TensorOf<float>(entries.indices)
                                                             : TensorOf<double>(entries.indices);
  annex.arrays["first_number"] = TensorOf<double>(std::vector{given.first_number});
  if (!given.column_ids.empty()) annex.texts["column_ids"] = given.column_ids;
  if (!given.row_ids.empty()) {
    annex.texts["row_ids"] = given.row_ids;
    return;
  }
  std::vector<double> fingerprints(entries.rows);
  for (Index i = 0; i < entries.rows; ++i) fingerprints[i] = Fingerprint(entries, i);
  annex.arrays["row_fingerprints"] = Tensor::Of(std::move(fingerprints));
}

absl::Status CheckPattern(const Model& model, Index rows, Index columns) {
  const Annex& annex = model.annex;
  const Tensor* starts = annex.Find("known_starts");
  const Tensor* known = annex.Find("known_columns");
  const Tensor* first = annex.Find("first_number");
  const Tensor* fingerprints = annex.Find("row_fingerprints");
  const Index row_ids = std::ssize(annex.Texts("row_ids"));
  const Index column_ids = std::ssize(annex.Texts("column_ids"));
  const DataOptions& data = model.spec.data;
  NADIR_RETURN_IF_ERROR(
      Require(first != nullptr && first->size() == 1 && ((*first)[0] == 0 || (*first)[0] == 1) &&
                  (row_ids == rows ||
                   (row_ids == 0 && fingerprints != nullptr && fingerprints->size() == rows)) &&
                  (column_ids == 0 || column_ids == columns) &&
                  (!data.columns || (data.rows && data.values)),
              "the ids do not match the matrix"));
  const auto are_columns = [&](auto numbers) {
    return absl::c_all_of(numbers,
                          [&](double j) { return j >= 0 && j < static_cast<double>(columns); });
  };
  return Require(starts != nullptr && known != nullptr &&
                     std::ssize(starts->As<double>()) == rows + 1 && starts->IsFinite() &&
                     (*starts)[0] == 0 && (*starts)[rows] == static_cast<double>(known->size()) &&
                     absl::c_is_sorted(starts->As<double>()) &&
                     std::visit(are_columns, known->values),
                 "the list of known entries does not match the matrix");
}

Axis::Axis(const Model& model, std::string_view ids, std::vector<bool> has_entries)
    : ids_(model.annex.Texts(ids)),
      first_number_((*model.annex.Find("first_number"))[0]),
      has_entries_(std::move(has_entries)) {}

std::vector<std::string> Axis::Names() const {
  std::vector<std::string> names(ids_.begin(), ids_.end());
  for (Index k = std::ssize(names); k < size(); ++k)
    names.push_back(std::to_string(k + static_cast<Index>(first_number_)));
  return names;
}

std::vector<int32_t> Axis::Find(std::span<const std::string> names) const {
  const std::vector<std::string> own = Names();
  const LevelFinder finder(own);
  std::vector<int32_t> lines;
  lines.reserve(names.size());
  for (const std::string& name : names) lines.push_back(finder.Find(name).value_or(kUnknown));
  return lines;
}

CompletedMatrix::CompletedMatrix(const Model& of, const Fit& fit)
    : model(of),
      lambda(fit.lambda),
      offsets(Offsets::Load(of.annex)),
      u(LinesOf(*fit.annex.Find("u"))),
      s(AsVector(fit.annex.Find("s")->As<double>())),
      v(LinesOf(*fit.annex.Find("v"))),
      rows(of, "row_ids", RowsWithEntries(of.annex)),
      columns(of, "column_ids", ColumnsWithEntries(of.annex)) {}

double CompletedMatrix::Baseline(Index row, Index column) const {
  return offsets.mean + (row == Axis::kUnknown ? 0 : offsets.rows[row]) +
         (column == Axis::kUnknown ? 0 : offsets.columns[column]);
}

double CompletedMatrix::At(Index row, Index column) const {
  if (row == Axis::kUnknown || column == Axis::kUnknown) return Baseline(row, column);
  return Baseline(row, column) +
         offsets.scales[column] * u.col(row).cwiseProduct(s).dot(v.col(column));
}

std::vector<int32_t> CompletedMatrix::KnownColumns(Index row) const {
  const Tensor& starts = *model.annex.Find("known_starts");
  const Tensor& known = *model.annex.Find("known_columns");
  std::vector<int32_t> found;
  const auto end = static_cast<int64_t>(starts[row + 1]);
  for (auto k = static_cast<int64_t>(starts[row]); k < end; ++k)
    found.push_back(static_cast<int32_t>(known[k]));
  return found;
}

bool CompletedMatrix::WasFittedOn(const KnownEntries& entries, Index row) const {
  return !rows.IsNamed() && row < rows.size() &&
         (*model.annex.Find("row_fingerprints"))[row] == Fingerprint(entries, row);
}

}  // namespace nadir
