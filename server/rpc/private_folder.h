// What a private server has in place of a port and a lasting store.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>
#include <string>

#include "server/store/folder_shelf.h"

namespace nadir {

// A temporary folder that only this user can enter. Destroying it deletes it.
class PrivateFolder {
 public:
  static absl::StatusOr<std::unique_ptr<PrivateFolder>> Create();

  explicit PrivateFolder(std::filesystem::path path) : path_(std::move(path)) {}
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  std::string socket() const { return path_ / "socket"; }
  // Its database is in memory, and its files are never synced.
  absl::StatusOr<OpenedStore> OpenStore() const;

 private:
  std::filesystem::path path_;
};

// Sends this process SIGTERM once standard input ends, as a pipe does however its writer dies.
void StopWhenInputEnds();

}  // namespace nadir
