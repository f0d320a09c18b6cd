// Where datasets and models lie, by name. The JobStore says which of them count: an item is put on
// the shelf before the store refers to it, and taken off after the store has let it go.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "core/types/dataset.h"
#include "core/types/model.h"
#include "nadir/v1/service.pb.h"

namespace nadir {

// Safe to use from many threads. What was loaded stays valid after its removal.
class Shelf {
 public:
  virtual ~Shelf() = default;

  virtual absl::StatusOr<Dataset> LoadDataset(const std::string& id) = 0;
  virtual void RemoveDataset(const std::string& id) = 0;

  virtual absl::Status SaveModel(const std::string& name, Model model) = 0;
  virtual absl::StatusOr<std::shared_ptr<Model>> LoadModel(const std::string& name) = 0;
  virtual void RemoveModel(const std::string& name) = 0;
};

// Each attempt has a name of its own, so one that was given up cannot overwrite a later one.
inline std::string ModelName(const v1::Job& job) {
  return job.id() + "-" + std::to_string(job.attempts());
}

// A dataset that is on the shelf and not yet in the store. Unless kept, it leaves the shelf again.
class StagedDataset {
 public:
  // Draws the id, under which the caller then puts the data on the shelf.
  explicit StagedDataset(Shelf& shelf);
  StagedDataset(const StagedDataset&) = delete;
  StagedDataset& operator=(const StagedDataset&) = delete;
  ~StagedDataset();

  const std::string& id() const { return id_; }
  void Keep() { kept_ = true; }

 private:
  Shelf& shelf_;
  std::string id_;
  bool kept_ = false;
};

}  // namespace nadir
