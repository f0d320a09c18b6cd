// What every kind of store must do. A kind joins in with INSTANTIATE_TEST_SUITE_P.
#pragma once

#include <functional>

#include "server/store/folder_shelf.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {

// Gets a test's own empty folder. Called again with the same one, it opens the same store.
using StoreKind = std::function<OpenedStore(const std::filesystem::path& folder)>;

class StoreContract : public testing::TestWithParam<StoreKind> {
 protected:
  static constexpr absl::Duration kLong = absl::Hours(1);
  static constexpr int64_t kLarge = 100'000;  // Bytes of an item that goes on the shelf.

  StoreContract();
  ~StoreContract() override;

  OpenedStore Open() const { return GetParam()(folder_); }
  JobStore& store() const { return *opened_.store; }
  FolderShelf& shelf() const { return *opened_.shelf; }

  static JobRecord NewJob(const std::string& owner = "", int priority = 0, int64_t memory = 0);
  Item Write(const std::string& name, int64_t bytes) const;
  bool OnShelf(const Item& item) const { return shelf().Open(item).ok(); }

  // With a temporary dataset of its own, unless the record names one.
  absl::StatusOr<JobRecord> Add(JobRecord record, const Quota& quota = {}, int64_t bytes = 10,
                                const std::string& warm_start = "") const;
  std::string AddId(const JobRecord& record) const { return Must(Add(record)).job().id(); }
  absl::StatusOr<v1::Dataset> Upload(const std::string& owner, int64_t bytes = 10,
                                     const Quota& quota = {}) const;
  // The id is empty if nothing was claimed.
  Fence Start(const ClaimRequest& request = {}, absl::Duration lease = kLong) const;
  absl::Status Succeed(const Fence& fence, const Item& model) const;
  std::vector<JobRecord> RecoverExpired() const;

 private:
  std::filesystem::path folder_;
  OpenedStore opened_;
};

}  // namespace nadir
