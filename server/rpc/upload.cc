#include "server/rpc/upload.h"

#include <future>
#include <numeric>

#include "core/types/status.h"
#include "proto/dataset.h"
#include "proto/wire.h"

namespace nadir {
namespace {

// In memory, where a short name takes many times its length.
constexpr int64_t kMaxSchemaBytes = int64_t{2} << 30;

absl::Status CheckSize(int64_t bytes, const Limits& limits) {
  if (bytes <= limits.upload_bytes) return absl::OkStatus();
  return OverLimit(fmt::format("the data takes {}", SizeText(bytes)), SizeText(limits.upload_bytes),
                   "--max-upload", "leave out columns, or save the numbers as float32");
}

}  // namespace

Upload::Upload(FolderShelf& shelf, const Limits& limits, Reserve reserve, UploadUse use)
    : limits_(limits),
      reserve_(std::move(reserve)),
      use_(use),
      data_(shelf),
      writer_(shelf.Path(data_.item().name()), /*durable=*/use != UploadUse::kOneCall) {}

absl::Status Upload::Add(const v1::DatasetChunk& chunk) {
  if (chunk.has_schema()) NADIR_RETURN_IF_ERROR(AddSchema(chunk.schema()));
  if (chunk.data().empty()) return absl::OkStatus();
  NADIR_RETURN_IF_ERROR(EndSchema());
  received_bytes_ += std::ssize(chunk.data());
  if (!fingerprint_) return writer_.AddData(chunk.data());
  // Hashing takes longer than writing, so a large chunk has both done at once.
  const bool large = chunk.data().size() >= kChunkBytes / 4;
  std::future<void> hashed = std::async(large ? std::launch::async : std::launch::deferred,
                                        [&] { fingerprint_->Add(chunk.data()); });
  absl::Status written = writer_.AddData(chunk.data());
  hashed.get();
  return written;
}

void Upload::Resume() {
  head_.emplace();
  head_bytes_ = 0;
}

absl::Status Upload::Finish() {
  NADIR_RETURN_IF_ERROR(EndSchema());
  if (fingerprint_) data_.set_sha256(fingerprint_->Finish());
  return data_.Set(writer_.Finish());
}

absl::Status Upload::AddSchema(const v1::DatasetSchema& piece) {
  if (!head_) return Invalid("chunk.schema: must come before all of the data");
  head_bytes_ += static_cast<int64_t>(piece.SpaceUsedLong());
  if (head_bytes_ > kMaxSchemaBytes) {
    return Invalid(
        "chunk.schema: names and levels take over {} of memory; leave out columns of ids",
        SizeText(kMaxSchemaBytes));
  }
  head_->mutable_schema()->MergeFrom(piece);
  return absl::OkStatus();
}

absl::Status Upload::EndSchema() {
  if (!head_) return absl::OkStatus();
  const v1::DatasetChunk head = *std::exchange(head_, std::nullopt);
  const std::string schema = head.SerializeAsString();
  const size_t hash = std::hash<std::string>()(schema);
  if (schema_hash_) {
    if (schema_hash_ == hash) return absl::OkStatus();
    return Invalid("upload: was begun with another schema; draw a new id for other data");
  }
  schema_hash_ = hash;
  if (!head.schema().has_genotypes() &&
      head.schema().markers_size() + head.schema().alleles_size() > 0) {
    return Invalid("schema.markers: markers and alleles go with genotypes only");
  }
  NADIR_ASSIGN_OR_RETURN(const std::vector<int64_t> sizes, ArraySizes(head.schema()));
  announced_bytes_ = std::reduce(sizes.begin(), sizes.end());
  const int64_t bytes = announced_bytes_ + std::ssize(schema);
  NADIR_RETURN_IF_ERROR(CheckSize(bytes, limits_));
  NADIR_ASSIGN_OR_RETURN(room_, reserve_(bytes));
  if (use_ == UploadUse::kComparedLater) fingerprint_ = BeginFingerprint(head.schema());
  return writer_.Add(head);
}

}  // namespace nadir
