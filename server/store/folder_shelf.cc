#include "server/store/folder_shelf.h"

#include <unistd.h>

#include "core/types/status.h"
#include "proto/model_file.h"
#include "proto/wire.h"
#include "server/store/dataset_file.h"
#include "server/store/files.h"

namespace nadir {
namespace {

// No name that a user would give, since the folder may hold their files too.
constexpr const char* kDatasetExtension = ".stored-dataset";
constexpr const char* kModelExtension = ".stored-model";

absl::StatusOr<bool> IsLeftover(const std::filesystem::path& file, JobStore& store) {
  const std::string name = file.stem();
  absl::Status found;
  if (file.extension() == kDatasetExtension) {
    found = store.GetDataset(name).status();
  } else if (file.extension() == kModelExtension) {
    const absl::StatusOr<JobRecord> record = store.GetJob(name.substr(0, kIdDigits));
    if (record.ok()) return !record->job().has_summary() || ModelName(record->job()) != name;
    found = record.status();
  }
  if (found.ok() || absl::IsNotFound(found)) return !found.ok();
  return found;
}

}  // namespace

std::filesystem::path FolderShelf::DatasetPath(const std::string& id) const {
  return folder_ / (id + kDatasetExtension);
}

absl::StatusOr<Dataset> FolderShelf::LoadDataset(const std::string& id) {
  return MapDataset(DatasetPath(id));
}

void FolderShelf::RemoveDataset(const std::string& id) { unlink(DatasetPath(id).c_str()); }

std::filesystem::path FolderShelf::ModelPath(const std::string& name) const {
  return folder_ / (name + kModelExtension);
}

absl::Status FolderShelf::SaveModel(const std::string& name, Model model) {
  NADIR_ASSIGN_OR_RETURN(DurableFile file, DurableFile::Create(ModelPath(name)));
  NADIR_RETURN_IF_ERROR(
      WriteModel(model, [&](std::string_view bytes) { return file.Write(bytes); }));
  return file.Sync();
}

absl::StatusOr<std::shared_ptr<Model>> FolderShelf::LoadModel(const std::string& name) {
  absl::StatusOr<Model> model = ReadModelFile(ModelPath(name));
  if (!model.ok()) return absl::DataLossError(model.status().message());
  return std::make_shared<Model>(*std::move(model));
}

void FolderShelf::RemoveModel(const std::string& name) { unlink(ModelPath(name).c_str()); }

absl::Status FolderShelf::Sweep(JobStore& store) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    NADIR_ASSIGN_OR_RETURN(const bool leftover, IsLeftover(entry.path(), store));
    if (leftover) unlink(entry.path().c_str());
  }
  return error ? FileError("list", folder_) : absl::OkStatus();
}

}  // namespace nadir
