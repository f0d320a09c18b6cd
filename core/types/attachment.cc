#include "core/types/attachment.h"

#include <cmath>

#include "core/types/catalogue.h"
#include "core/types/dataset.h"
#include "core/types/status.h"

namespace nadir {
namespace {

std::string EntriesName(std::string_view option) { return fmt::format("{}_entries", option); }
std::string ShapeName(std::string_view option) { return fmt::format("{}_shape", option); }

bool IsWhole(double number, int64_t least, int64_t most) {
  return number >= static_cast<double>(least) && number <= static_cast<double>(most) &&
         number == std::floor(number);
}

absl::StatusOr<Attachment> FromDense(const Tensor& array, std::string_view option) {
  if (array.shape.size() > 2 || array.size() == 0) {
    return OptionError(option, "its array must have one or two axes, and some numbers");
  }
  return Attachment{array.shape[0], array.size() / array.shape[0], false, array};
}

absl::StatusOr<Attachment> FromSparse(const Tensor& entries, const Tensor* shape,
                                      std::string_view option) {
  if (!entries.HasShape({-1, 3}) || shape == nullptr || !shape->HasShape({2}) ||
      !IsWhole((*shape)[0], 1, kMaxDimension) || !IsWhole((*shape)[1], 1, kMaxDimension)) {
    return OptionError(option, fmt::format("needs three columns in {}, and two lengths in {}",
                                           EntriesName(option), ShapeName(option)));
  }
  Attachment found{static_cast<int64_t>((*shape)[0]), static_cast<int64_t>((*shape)[1]), true,
                   entries};
  for (int64_t k = 0; k < entries.size(); k += 3) {
    if (!IsWhole(entries[k], 0, found.rows - 1) || !IsWhole(entries[k + 1], 0, found.columns - 1)) {
      return OptionError(option, fmt::format("entry {} lies outside its {} rows and {} columns",
                                             k / 3 + 1, found.rows, found.columns));
    }
  }
  return found;
}

}  // namespace

std::vector<double> Attachment::Dense() const {
  std::vector<double> all(rows * columns);
  ForEachEntry(
      [&](int64_t row, int64_t column, double value) { all[row * columns + column] += value; });
  return all;
}

bool HasAttachment(const Annex& annex, std::string_view option) {
  return annex.Find(option) != nullptr || annex.Find(EntriesName(option)) != nullptr;
}

absl::StatusOr<Attachment> FindAttachment(const Annex& annex, std::string_view option) {
  if (!HasAttachment(annex, option)) {
    return OptionError(option,
                       "is needed, and the data came without it; name its file along with INPUT, "
                       "to `nadir data put` if that uploads it");
  }
  const Tensor* dense = annex.Find(option);
  NADIR_ASSIGN_OR_RETURN(Attachment found, dense != nullptr
                                               ? FromDense(*dense, option)
                                               : FromSparse(*annex.Find(EntriesName(option)),
                                                            annex.Find(ShapeName(option)), option));
  absl::Status status;
  found.ForEachEntry([&](int64_t row, int64_t column, double value) {
    if (std::isfinite(value) || !status.ok()) return;
    status = OptionError(
        option, fmt::format("row {}, column {} is {}; every entry must be a finite number", row + 1,
                            column + 1, std::isnan(value) ? "missing" : "infinite"));
  });
  NADIR_RETURN_IF_ERROR(status);
  return found;
}

void Attach(const Attachment& attachment, std::string_view option, Annex& annex) {
  annex.arrays[attachment.sparse ? EntriesName(option) : std::string(option)] = attachment.numbers;
  if (!attachment.sparse) return;
  annex.arrays[ShapeName(option)] = Tensor::Of(
      std::vector{static_cast<double>(attachment.rows), static_cast<double>(attachment.columns)});
}

}  // namespace nadir
