// A model's named arrays and texts, to and from the records of its file.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <span>

#include "core/types/tensor.h"
#include "nadir/v1/model.pb.h"

namespace nadir {

// The records are of about kChunkBytes. An error ends the writing.
absl::Status ForEachRecord(const Annex& annex,
                           absl::FunctionRef<absl::Status(const v1::ModelRecord&)> write);

// Puts arrays together from their records, one array at a time.
class AnnexReader {
 public:
  // False if the record contradicts itself or the one before, or announces more than the file's
  // remaining bytes could hold.
  bool Add(const v1::NamedArray& record, size_t bytes_left, Annex& annex);
  bool IsBetweenArrays() const { return missing_.empty(); }

 private:
  std::string name_;
  std::span<char> missing_;
};

}  // namespace nadir
