#include "server/store/dataset_file.h"

#include <numeric>

#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/file_mark.h"

namespace nadir {
namespace {

constexpr FileMark kDatasetMark{"NADIRDAT", 1, "dataset"};
constexpr size_t kSchemaStart = FileMark::kSize + sizeof(uint64_t);
constexpr int64_t kMaxSchemaBytes = int64_t{1} << 30;

size_t Padding(size_t offset) { return -offset % 64; }

int64_t Total(const std::vector<int64_t>& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{0});
}

}  // namespace

absl::Status DatasetWriter::Add(const v1::DatasetChunk& chunk) {
  if (chunk.has_schema()) {
    if (has_schema_) return Invalid("chunk.schema: must come before all of the data");
    schema_bytes_ += static_cast<int64_t>(chunk.schema().ByteSizeLong());
    if (schema_bytes_ > kMaxSchemaBytes) {
      return Invalid("chunk.schema: names and levels are over {} GiB", kMaxSchemaBytes >> 30);
    }
    schema_.MergeFrom(chunk.schema());
  }
  return AddData(chunk.data());
}

absl::Status DatasetWriter::AddData(std::string_view data) {
  if (data.empty()) return absl::OkStatus();
  if (!has_schema_) NADIR_RETURN_IF_ERROR(WriteSchema());
  return WriteData(data);
}

absl::StatusOr<records::Item> DatasetWriter::Finish() {
  if (!has_schema_) NADIR_RETURN_IF_ERROR(WriteSchema());
  if (const int64_t missing = Total(missing_); missing > 0) {
    return Invalid("chunk.data: ends {} bytes short of what the schema announces", missing);
  }
  return file_.Finish();
}

absl::Status DatasetWriter::WriteSchema() {
  NADIR_ASSIGN_OR_RETURN(missing_, ArraySizes(schema_));
  std::error_code unknown;
  const uintmax_t room = std::filesystem::space(file_.path().parent_path(), unknown).available;
  if (std::cmp_greater(Total(missing_), room)) {
    return absl::ResourceExhaustedError(
        fmt::format("the data needs {} MiB, and the server's disk has {} MiB free",
                    Total(missing_) >> 20, room >> 20));
  }
  has_schema_ = true;
  std::string header = kDatasetMark.Bytes() + Encode<uint64_t>(schema_.ByteSizeLong());
  schema_.AppendToString(&header);
  header.append(Padding(header.size()), '\0');
  return file_.Write(header);
}

absl::Status DatasetWriter::WriteData(std::string_view data) {
  while (!data.empty()) {
    if (array_ == missing_.size()) return Invalid("chunk.data: is more than the schema announces");
    const std::string_view part = data.substr(0, missing_[array_]);
    NADIR_RETURN_IF_ERROR(file_.Write(part));
    data.remove_prefix(part.size());
    missing_[array_] -= std::ssize(part);
    if (missing_[array_] > 0) break;
    const std::string padding(Padding(file_.written()), '\0');
    NADIR_RETURN_IF_ERROR(file_.Write(padding));
    ++array_;
  }
  return absl::OkStatus();
}

absl::StatusOr<Dataset> ViewDataset(const MappedFile& file, const std::string& name) {
  const std::string_view bytes = file.bytes;
  const auto damaged = [&] { return absl::DataLossError(name + " is damaged"); };
  if (!kDatasetMark.Check(bytes).ok() || bytes.size() < kSchemaStart) return damaged();
  const std::string_view message =
      bytes.substr(kSchemaStart, Decode<uint64_t>(bytes.substr(FileMark::kSize)));
  v1::DatasetSchema schema;
  if (!schema.ParseFromArray(message.data(), static_cast<int>(message.size()))) return damaged();
  const absl::StatusOr<std::vector<int64_t>> sizes = ArraySizes(schema);
  if (!sizes.ok()) return damaged();

  std::vector<std::string_view> arrays;
  size_t offset = kSchemaStart + message.size();
  for (const int64_t size : *sizes) {
    offset += Padding(offset);
    if (offset + size > bytes.size()) return damaged();
    arrays.push_back(bytes.substr(offset, size));
    offset += size;
  }
  Dataset dataset = Assemble(schema, arrays);
  dataset.owners.push_back(file.owner);
  NADIR_RETURN_IF_ERROR(CheckStructure(dataset));
  return dataset;
}

}  // namespace nadir
