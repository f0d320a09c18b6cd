#include "proto/annex_records.h"

#include <algorithm>

#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

// Gives `array` room for its numbers, and returns that room.
template <class T>
std::span<char> Allocate(size_t count, Tensor& array) {
  const std::shared_ptr<T[]> numbers = std::make_unique_for_overwrite<T[]>(count);
  array.values = std::span<const T>(numbers.get(), count);
  array.owner = numbers;
  return {reinterpret_cast<char*>(numbers.get()), count * sizeof(T)};
}

}  // namespace

absl::Status ForEachRecord(const Annex& annex,
                           absl::FunctionRef<absl::Status(const v1::ModelRecord&)> write) {
  v1::ModelRecord record;
  for (const auto& [name, array] : annex.arrays) {
    v1::NamedArray& named = *record.mutable_named();
    named.set_name(name);
    Assign(array.shape, named.mutable_shape());
    named.set_precision(PrecisionOf(array.values));
    const std::string_view bytes = ValueBytes(array.values);
    for (size_t start = 0; start == 0 || start < bytes.size(); start += kChunkBytes) {
      named.mutable_data()->assign(bytes.substr(start, kChunkBytes));
      NADIR_RETURN_IF_ERROR(write(record));
    }
  }
  for (const auto& [name, texts] : annex.texts) {
    v1::TextList& list = *record.mutable_texts();
    list.set_name(name);
    size_t next = 0;
    do {
      list.clear_entries();
      for (size_t bytes = 0; next < texts.size() && bytes < kChunkBytes; ++next) {
        list.add_entries(texts[next]);
        bytes += texts[next].size() + 2;
      }
      NADIR_RETURN_IF_ERROR(write(record));
    } while (next < texts.size());
  }
  return absl::OkStatus();
}

bool AnnexReader::Add(const v1::NamedArray& record, size_t bytes_left, Annex& annex) {
  const std::string& data = record.data();
  if (IsBetweenArrays()) {
    const int64_t count = CountEntries(ToVector(record.shape()));
    if (count < 0 || std::cmp_greater(count * Width(record.precision()), bytes_left + data.size()))
      return false;
    name_ = record.name();
    Tensor& array = annex.arrays[name_];
    array.shape = ToVector(record.shape());
    missing_ = record.precision() == v1::PRECISION_FLOAT32 ? Allocate<float>(count, array)
                                                           : Allocate<double>(count, array);
  }
  if (record.name() != name_ || data.size() > missing_.size()) return false;
  std::copy(data.begin(), data.end(), missing_.begin());
  missing_ = missing_.subspan(data.size());
  return true;
}

}  // namespace nadir
