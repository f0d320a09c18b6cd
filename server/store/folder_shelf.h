// A server's shelf: a file for each large dataset and model, in one folder.
#pragma once

#include <filesystem>

#include "server/store/files.h"
#include "server/store/job_store.h"
#include "server/store/shelf.h"

namespace nadir {

class FolderShelf : public Shelf {
 public:
  explicit FolderShelf(std::filesystem::path folder) : folder_(std::move(folder)) {}

  const std::filesystem::path& folder() const { return folder_; }
  std::filesystem::path Path(const std::string& name) const { return folder_ / name; }
  // The item's bytes, wherever they are, aligned for any number.
  absl::StatusOr<MappedFile> Open(const Item& item);

  absl::StatusOr<Dataset> LoadDataset(const Item& item) override;
  absl::StatusOr<Item> SaveModel(const std::string& name, Model model) override;
  absl::StatusOr<std::shared_ptr<Model>> LoadModel(const Item& item) override;
  void Remove(const std::string& name) override;

  // Removes what a crash left behind: files with the shelf's own kind of name that `store` does not
  // refer to. Nothing else may be using the folder.
  virtual absl::Status Sweep(JobStore& store);

 private:
  std::filesystem::path folder_;
};

// One server's hold on a store.
struct OpenedStore {
  std::unique_ptr<FolderShelf> shelf;
  std::unique_ptr<JobStore> store;
  std::string description;  // Holds no secret.
};

}  // namespace nadir
