#include "proto/model_file.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "core/types/status.h"
#include "proto/annex_records.h"
#include "proto/dataset.h"
#include "proto/file_mark.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

constexpr FileMark kMark{kModelMagic, 4, "model"};
constexpr size_t kRecordEntries = 1 << 15;

uint32_t Checksum(uint32_t start, std::string_view bytes) {
  return crc32_z(start, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// Gathers small records, so that the sink sees few writes.
class RecordWriter {
 public:
  explicit RecordWriter(const ByteSink& sink) : sink_(sink) {}

  absl::Status Write(const v1::ModelRecord& record) {
    const size_t size = record.ByteSizeLong();
    if (size > INT_MAX) return Invalid("the model's column names and trace are over 2 GiB");
    const size_t start = pending_.size();
    using Stream = google::protobuf::io::CodedOutputStream;
    pending_.resize(start + Stream::VarintSize64(size) + size);
    record.SerializeWithCachedSizesToArray(
        Stream::WriteVarint64ToArray(size, reinterpret_cast<uint8_t*>(&pending_[start])));
    if (pending_.size() < kChunkBytes) return absl::OkStatus();
    checksum_ = Checksum(checksum_, pending_);
    NADIR_RETURN_IF_ERROR(sink_(pending_));
    pending_.clear();
    return absl::OkStatus();
  }

  absl::Status Finish() { return sink_(pending_ + Encode(Checksum(checksum_, pending_))); }

 private:
  const ByteSink& sink_;
  std::string pending_ = kMark.Bytes();
  uint32_t checksum_ = 0;
};

template <class T>
std::span<const T> Slice(const std::vector<T>& values, size_t start) {
  start = std::min(start, values.size());
  return std::span(values).subspan(start, std::min(kRecordEntries, values.size() - start));
}

absl::Status WriteAnnex(const Annex& annex, RecordWriter& writer) {
  return ForEachRecord(annex, [&](const v1::ModelRecord& record) { return writer.Write(record); });
}

absl::Status WriteFit(const Fit& fit, RecordWriter& writer) {
  v1::ModelRecord record;
  *record.mutable_fit() = ToProto(fit);
  NADIR_RETURN_IF_ERROR(writer.Write(record));
  v1::FitArrays& arrays = *record.mutable_arrays();
  const size_t entries = std::max({fit.indices.size(), fit.values.size(), fit.dual.size()});
  uint64_t previous = 0;
  for (size_t start = 0; start < entries; start += kRecordEntries) {
    Assign(Slice(fit.indices, start), arrays.mutable_index_steps());
    for (uint64_t& step : *arrays.mutable_index_steps()) step -= std::exchange(previous, step);
    Assign(Slice(fit.values, start), arrays.mutable_values());
    Assign(Slice(fit.dual, start), arrays.mutable_dual());
    NADIR_RETURN_IF_ERROR(writer.Write(record));
  }
  return WriteAnnex(fit.annex, writer);
}

absl::Status WriteState(const SolverState& state, RecordWriter& writer) {
  v1::ModelRecord record;
  for (const auto& [name, values] : state) {
    record.mutable_state()->set_name(name);
    for (size_t start = 0; start == 0 || start < values.size(); start += kRecordEntries) {
      Assign(Slice(values, start), record.mutable_state()->mutable_values());
      NADIR_RETURN_IF_ERROR(writer.Write(record));
    }
  }
  return absl::OkStatus();
}

void Extend(Fit& fit, const v1::FitArrays& arrays) {
  uint64_t index = fit.indices.empty() ? 0 : fit.indices.back();
  const size_t start = fit.indices.size();
  fit.indices.insert(fit.indices.end(), arrays.index_steps().begin(), arrays.index_steps().end());
  for (int64_t& entry : std::span(fit.indices).subspan(start)) {
    index += entry;
    entry = static_cast<int64_t>(index);
  }
  fit.values.insert(fit.values.end(), arrays.values().begin(), arrays.values().end());
  fit.dual.insert(fit.dual.end(), arrays.dual().begin(), arrays.dual().end());
}

absl::Status Damaged() { return Invalid("the model file is cut short or damaged; get it again"); }

// Takes a record off the front of `bytes`.
absl::Status ReadRecord(std::string_view& bytes, v1::ModelRecord& record) {
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const uint8_t*>(bytes.data()),
      static_cast<int>(std::min<size_t>(bytes.size(), INT_MAX)));
  record.Clear();
  if (!google::protobuf::util::ParseDelimitedFromCodedStream(&record, &input, nullptr)) {
    return Damaged();
  }
  bytes.remove_prefix(input.CurrentPosition());
  if (const absl::Status known = CheckMessage(record); !known.ok()) {
    return Invalid("this model comes from a newer Nadir ({})", std::string(known.message()));
  }
  return absl::OkStatus();
}

// Stops early at a file that is no model, which may be huge.
absl::StatusOr<std::string> ReadBytes(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes;
  const auto read = [&](size_t count) {
    const size_t start = bytes.size();
    bytes.resize(start + count);
    bytes.resize(start + std::fread(&bytes[start], 1, count, file.get()));
    return bytes.size() == start + count;
  };
  if (file && read(FileMark::kSize) && kMark.Check(bytes).ok()) {
    std::error_code no_size;
    const size_t size = std::filesystem::file_size(path, no_size);
    bool more = read(no_size ? kChunkBytes : size - std::min(size, FileMark::kSize) + 1);
    while (more) more = read(kChunkBytes);
  }
  if (!file || std::ferror(file.get()) != 0) {
    return Invalid("{}", std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace

absl::Status WriteModel(const Model& model, const ByteSink& sink) {
  RecordWriter writer(sink);
  v1::ModelRecord record;
  *record.mutable_header() = ToProto(model);
  NADIR_RETURN_IF_ERROR(CheckMessage(record.header()));
  NADIR_RETURN_IF_ERROR(writer.Write(record));
  NADIR_RETURN_IF_ERROR(WriteAnnex(model.annex, writer));
  for (const Fit& fit : model.path) NADIR_RETURN_IF_ERROR(WriteFit(fit, writer));
  NADIR_RETURN_IF_ERROR(WriteState(model.state, writer));
  return writer.Finish();
}

absl::StatusOr<std::string> SerializeModel(const Model& model) {
  std::string bytes;
  NADIR_RETURN_IF_ERROR(WriteModel(model, [&](std::string_view more) {
    bytes += more;
    return absl::OkStatus();
  }));
  return bytes;
}

absl::StatusOr<Model> ParseModel(std::string_view bytes) {
  NADIR_RETURN_IF_ERROR(kMark.Check(bytes));
  if (bytes.size() < FileMark::kSize + sizeof(uint32_t)) return Damaged();
  const auto checksum = Decode<uint32_t>(bytes.substr(bytes.size() - sizeof(uint32_t)));
  bytes.remove_suffix(sizeof checksum);
  if (Checksum(0, bytes) != checksum) return Damaged();
  bytes.remove_prefix(FileMark::kSize);

  v1::ModelRecord record;
  NADIR_RETURN_IF_ERROR(ReadRecord(bytes, record));
  if (!record.has_header()) return Damaged();
  Model model = FromProto(record.header());
  AnnexReader annexes;
  while (!bytes.empty()) {
    NADIR_RETURN_IF_ERROR(ReadRecord(bytes, record));
    if (!record.has_named() && !annexes.IsBetweenArrays()) return Damaged();
    Annex& annex = model.path.empty() ? model.annex : model.path.back().annex;
    if (record.has_named()) {
      if (!annexes.Add(record.named(), bytes.size(), annex)) return Damaged();
    } else if (record.has_texts()) {
      AddTexts(record.texts(), annex);
    } else if (record.has_fit()) {
      model.path.push_back(FromProto(record.fit()));
    } else if (record.has_arrays() && !model.path.empty()) {
      Extend(model.path.back(), record.arrays());
    } else if (record.has_state()) {
      std::vector<double>& values = model.state[record.state().name()];
      values.insert(values.end(), record.state().values().begin(), record.state().values().end());
    } else {
      return Damaged();
    }
  }
  if (!annexes.IsBetweenArrays()) return Damaged();
  return model;
}

absl::StatusOr<Model> ReadModelFile(const std::string& path) {
  const absl::StatusOr<std::string> bytes = ReadBytes(path);
  absl::StatusOr<Model> model = bytes.ok() ? ParseModel(*bytes) : bytes.status();
  if (!model.ok()) return Invalid("{}: {}", path, std::string(model.status().message()));
  return model;
}

}  // namespace nadir
