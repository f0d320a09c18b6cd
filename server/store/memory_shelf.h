// The embedded server's shelf. It shares datasets and models, and copies neither.
#pragma once

#include <map>
#include <mutex>

#include "server/store/shelf.h"

namespace nadir {

class MemoryShelf final : public Shelf {
 public:
  void PutDataset(const StagedDataset& staged, const Dataset& dataset) {
    datasets_.Put(staged.item().name(), dataset);
  }
  absl::StatusOr<Dataset> LoadDataset(const Item& item) override {
    return datasets_.Get(item.name());
  }

  absl::StatusOr<Item> SaveModel(const std::string& name, Model model) override {
    models_.Put(name, std::make_shared<Model>(std::move(model)));
    return OuterItem(name, 0);
  }
  absl::StatusOr<std::shared_ptr<Model>> LoadModel(const Item& item) override {
    return models_.Get(item.name());
  }

  void Remove(const std::string& name) override {
    datasets_.Remove(name);
    models_.Remove(name);
  }

 private:
  template <class Value>
  class Items {
   public:
    void Put(const std::string& name, Value item) {
      const std::lock_guard lock(mutex_);
      items_[name] = std::move(item);
    }
    absl::StatusOr<Value> Get(const std::string& name) {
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
    std::map<std::string, Value> items_;  // Guarded by mutex_.
  };

  Items<Dataset> datasets_;
  Items<std::shared_ptr<Model>> models_;
};

}  // namespace nadir
