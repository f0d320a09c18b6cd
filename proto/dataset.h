// Datasets to and from the messages of nadir/v1/data.proto.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/types/dataset.h"
#include "nadir/v1/data.pb.h"

namespace nadir {

inline constexpr int64_t kMaxDatasetBytes = int64_t{1} << 40;

v1::Precision PrecisionOf(const Values& values);
// The bytes of one number.
int64_t Width(v1::Precision precision);
std::string_view ValueBytes(const Values& values);
// Appends to the list of that name.
void AddTexts(const v1::TextList& list, Annex& annex);

v1::DatasetSchema SchemaOf(const Dataset& dataset);

// The dataset's own memory, in the order of an upload.
std::vector<std::string_view> ArraysOf(const Dataset& dataset);
int64_t ArrayBytes(const Dataset& dataset);

// The bytes of each array that a schema announces. Refuses a schema that contradicts itself or is
// over the limits.
absl::StatusOr<std::vector<int64_t>> ArraySizes(const v1::DatasetSchema& schema);

// Views of `arrays`, which must have the schema's sizes and be aligned for their numbers.
Dataset Assemble(const v1::DatasetSchema& schema, std::span<const std::string_view> arrays);

// Cuts a dataset into chunks of about kChunkBytes, until `send` returns false. `send` may take the
// chunk's contents. The first `skip` bytes of the arrays are left out.
bool SendChunks(const Dataset& dataset, const std::function<bool(v1::DatasetChunk&)>& send,
                int64_t skip = 0);

// A copy that has passed CheckStructure.
absl::StatusOr<Dataset> FromProto(const v1::InlineDataset& message);

// Appends a table's rows from `first` to `columns`, about kChunkBytes of them. Returns the next
// row.
int64_t CopyRows(const Dataset& table, int64_t first,
                 google::protobuf::RepeatedPtrField<v1::InlineColumn>& columns);

}  // namespace nadir
