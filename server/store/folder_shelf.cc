#include "server/store/folder_shelf.h"

#include <unistd.h>

#include <new>

#include "core/types/status.h"
#include "proto/model_file.h"
#include "server/store/dataset_file.h"

namespace nadir {

absl::StatusOr<MappedFile> FolderShelf::Open(const Item& item) {
  const std::string& content = item.content();
  if (content.empty()) {
    NADIR_ASSIGN_OR_RETURN(const Pin pin, Fetch(item));
    return MapFile(Path(item.name()));
  }
  static constexpr std::align_val_t kAlignment{64};
  const std::shared_ptr<void> copy(operator new(content.size(), kAlignment),
                                   [](void* held) { operator delete(held, kAlignment); });
  char* start = static_cast<char*>(copy.get());
  return MappedFile{{start, content.copy(start, content.size())}, copy};
}

absl::StatusOr<Dataset> FolderShelf::LoadDataset(const Item& item) {
  NADIR_ASSIGN_OR_RETURN(const MappedFile file, Open(item));
  return ViewDataset(file, item.name());
}

absl::StatusOr<Item> FolderShelf::SaveModel(const std::string& name, Model model) {
  ItemWriter writer(Path(name));
  NADIR_RETURN_IF_ERROR(
      WriteModel(model, [&](std::string_view bytes) { return writer.Write(bytes); }));
  return writer.Finish();
}

absl::StatusOr<std::shared_ptr<Model>> FolderShelf::LoadModel(const Item& item) {
  NADIR_ASSIGN_OR_RETURN(const MappedFile file, Open(item));
  absl::StatusOr<Model> model = ParseModel(file.bytes);
  if (model.ok()) return std::make_shared<Model>(*std::move(model));
  return absl::DataLossError(
      fmt::format("{}: {}", item.name(), std::string(model.status().message())));
}

void FolderShelf::Remove(const std::string& name) { unlink(Path(name).c_str()); }

absl::Status FolderShelf::Sweep(JobStore& store) {
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    const std::string name = entry.path().filename();
    if (IsItemName(name)) NADIR_RETURN_IF_ERROR(store.Discard(name));
  }
  return error ? FileError("list", folder_) : absl::OkStatus();
}

}  // namespace nadir
