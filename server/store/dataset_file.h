// A stored dataset, laid out so that a worker maps it and parses nothing but its schema:
//   the 8 bytes "NADIRDAT", and the format version, 1, as a uint32
//   the size of the DatasetSchema message as a uint64, and the message
//   the arrays of an upload, each starting at a multiple of 64 bytes
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <vector>

#include "core/types/dataset.h"
#include "nadir/v1/data.pb.h"
#include "server/store/files.h"

namespace nadir {

// Writes an upload as it arrives. An upload that does not match its schema is INVALID_ARGUMENT.
class DatasetWriter {
 public:
  DatasetWriter(std::filesystem::path path, bool durable) : file_(std::move(path), durable) {}

  absl::Status Add(const v1::DatasetChunk& chunk);
  absl::Status AddData(std::string_view data);
  // As ItemWriter::Finish.
  absl::StatusOr<records::Item> Finish();

 private:
  absl::Status WriteSchema();
  absl::Status WriteData(std::string_view data);

  ItemWriter file_;
  v1::DatasetSchema schema_;
  int64_t schema_bytes_ = 0;
  bool has_schema_ = false;       // All of it, in the file.
  std::vector<int64_t> missing_;  // The bytes that each array still lacks.
  size_t array_ = 0;              // The first that lacks any.
};

// INVALID_ARGUMENT if the arrays do not pass CheckStructure.
absl::StatusOr<Dataset> ViewDataset(const MappedFile& file, const std::string& name);

}  // namespace nadir
