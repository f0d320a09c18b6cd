// A server's shelf: a file for each dataset and each model, in the store's folder.
#pragma once

#include <filesystem>

#include "server/store/job_store.h"
#include "server/store/shelf.h"

namespace nadir {

class FolderShelf final : public Shelf {
 public:
  explicit FolderShelf(std::filesystem::path folder) : folder_(std::move(folder)) {}

  std::filesystem::path DatasetPath(const std::string& id) const;
  absl::StatusOr<Dataset> LoadDataset(const std::string& id) override;
  void RemoveDataset(const std::string& id) override;

  std::filesystem::path ModelPath(const std::string& name) const;
  absl::Status SaveModel(const std::string& name, Model model) override;
  absl::StatusOr<std::shared_ptr<Model>> LoadModel(const std::string& name) override;
  void RemoveModel(const std::string& name) override;

  // Removes what a crash left behind: files with the shelf's own kind of name that `store` does not
  // refer to. Nothing else may be using the shelf.
  absl::Status Sweep(JobStore& store);

 private:
  std::filesystem::path folder_;
};

}  // namespace nadir
