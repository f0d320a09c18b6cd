// Where the files of datasets and models lie that are too large for the database. The JobStore says
// which of them count.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>

#include "core/types/dataset.h"
#include "core/types/model.h"
#include "server/store/records.pb.h"

namespace nadir {

using records::Item;

// An item that the database holds, and one that is on the shelf.
Item InnerItem(std::string name, std::string content);
Item OuterItem(std::string name, int64_t bytes);

// No user would give a file such a name, and the store's folder may hold their files too. Each
// attempt has names of its own, so one that was given up cannot overwrite a later one's files.
std::string DatasetName(const std::string& id);
std::string WarmStartName(const std::string& job_id);
std::string ModelName(const v1::Job& job);
std::string CheckpointName(const std::string& model_name, int number);
bool IsItemName(std::string_view name);

// Safe to use from many threads. What was loaded stays valid after its removal.
class Shelf {
 public:
  using Pin = std::shared_ptr<const void>;

  virtual ~Shelf() = default;

  virtual absl::StatusOr<Dataset> LoadDataset(const Item& item) = 0;
  virtual absl::StatusOr<Item> SaveModel(const std::string& name, Model model) = 0;
  virtual absl::StatusOr<std::shared_ptr<Model>> LoadModel(const Item& item) = 0;
  virtual void Remove(const std::string& name) = 0;

  // For a shelf that several machines share. Both may get an item that the database holds, or one
  // without a name, and then have nothing to do.

  // Makes what was saved on this machine reach the others. It may be repeated.
  virtual absl::Status Publish(const Item& /*item*/) { return absl::OkStatus(); }
  // Brings the item to this machine and its workers, for as long as the pin is held.
  virtual absl::StatusOr<Pin> Fetch(const Item& /*item*/) { return Pin(); }
};

// A dataset that is not yet in the store. Unless kept, it leaves the shelf again.
class StagedDataset {
 public:
  // Draws the id. The caller then saves the data under item().name(), and tells Set the result.
  explicit StagedDataset(Shelf& shelf);
  StagedDataset(const StagedDataset&) = delete;
  StagedDataset& operator=(const StagedDataset&) = delete;
  ~StagedDataset();

  const std::string& id() const { return id_; }
  const Item& item() const { return item_; }
  absl::Status Set(absl::StatusOr<Item> saved);
  // Its Fingerprint, if that was taken as it arrived.
  const std::string& sha256() const { return sha256_; }
  void set_sha256(std::string hash) { sha256_ = std::move(hash); }
  void Keep() { kept_ = true; }

 private:
  Shelf& shelf_;
  std::string id_;
  Item item_;
  std::string sha256_;
  bool kept_ = false;
};

}  // namespace nadir
