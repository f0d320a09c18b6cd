// The embedded server's shelf. It shares datasets and models, and copies neither.
#pragma once

#include <map>
#include <mutex>

#include "server/store/shelf.h"

namespace nadir {

class MemoryShelf final : public Shelf {
 public:
  void PutDataset(const std::string& id, const Dataset& dataset) { datasets_.Put(id, dataset); }
  absl::StatusOr<Dataset> LoadDataset(const std::string& id) override { return datasets_.Get(id); }
  void RemoveDataset(const std::string& id) override { datasets_.Remove(id); }

  absl::Status SaveModel(const std::string& name, Model model) override {
    models_.Put(name, std::make_shared<Model>(std::move(model)));
    return absl::OkStatus();
  }
  absl::StatusOr<std::shared_ptr<Model>> LoadModel(const std::string& name) override {
    return models_.Get(name);
  }
  void RemoveModel(const std::string& name) override { models_.Remove(name); }

 private:
  template <class Item>
  class Items {
   public:
    void Put(const std::string& name, Item item) {
      const std::lock_guard lock(mutex_);
      items_[name] = std::move(item);
    }
    absl::StatusOr<Item> Get(const std::string& name) {
      const std::lock_guard lock(mutex_);
      if (const auto found = items_.find(name); found != items_.end()) return found->second;
      return absl::NotFoundError(name + " has been deleted");
    }
    void Remove(const std::string& name) {
      const std::lock_guard lock(mutex_);
      items_.erase(name);
    }

   private:
    std::mutex mutex_;
    std::map<std::string, Item> items_;  // Guarded by mutex_.
  };

  Items<Dataset> datasets_;
  Items<std::shared_ptr<Model>> models_;
};

}  // namespace nadir
