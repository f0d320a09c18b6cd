#include "server/store/shelf.h"

#include "core/types/status.h"
#include "proto/wire.h"

namespace nadir {
namespace {

constexpr const char* kDatasetExtension = ".stored-dataset";
constexpr const char* kModelExtension = ".stored-model";

}  // namespace

Item InnerItem(std::string name, std::string content) {
  Item item = OuterItem(std::move(name), std::ssize(content));
  item.set_content(std::move(content));
  return item;
}

Item OuterItem(std::string name, int64_t bytes) {
  Item item;
  item.set_name(std::move(name));
  item.set_bytes(bytes);
  return item;
}

std::string DatasetName(const std::string& id) { return id + kDatasetExtension; }

std::string WarmStartName(const std::string& job_id) { return job_id + "-start" + kModelExtension; }

std::string ModelName(const v1::Job& job) {
  return fmt::format("{}-{}{}", job.id(), job.attempts(), kModelExtension);
}

std::string CheckpointName(const std::string& model_name, int number) {
  return fmt::format("{}-{}{}", model_name.substr(0, model_name.rfind('.')), number,
                     kModelExtension);
}

bool IsItemName(std::string_view name) {
  return name.ends_with(kDatasetExtension) || name.ends_with(kModelExtension);
}

StagedDataset::StagedDataset(Shelf& shelf)
    : shelf_(shelf), id_(RandomId(kIdDigits)), item_(OuterItem(DatasetName(id_), 0)) {}

StagedDataset::~StagedDataset() {
  if (!kept_ && item_.content().empty()) shelf_.Remove(item_.name());
}

absl::Status StagedDataset::Set(absl::StatusOr<Item> saved) {
  NADIR_ASSIGN_OR_RETURN(item_, std::move(saved));
  return absl::OkStatus();
}

}  // namespace nadir
