#include "server/rpc/private_folder.h"

#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "core/types/status.h"

namespace nadir {

absl::StatusOr<std::unique_ptr<PrivateFolder>> PrivateFolder::Create() {
  std::error_code error;
  const std::filesystem::path base = std::filesystem::temp_directory_path(error);
  if (error) return Invalid("TMPDIR: {}; set it to a folder", error.message());
  std::string name = std::filesystem::absolute(base) / "nadir-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) return FileError("create a folder in", base);
  auto folder = std::make_unique<PrivateFolder>(name);
  if (folder->socket().size() >= sizeof(sockaddr_un::sun_path)) {
    return Invalid("TMPDIR: {} is too long for the path of a socket; set it to a shorter one",
                   base.string());
  }
  return folder;
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

absl::StatusOr<OpenedStore> PrivateFolder::OpenStore() const {
  if (!std::ofstream(path_ / kThrowawayMark)) return FileError("create a file in", path_);
  auto shelf = std::make_unique<FolderShelf>(path_);
  NADIR_ASSIGN_OR_RETURN(std::unique_ptr<JobStore> store, OpenSqliteStore(":memory:", *shelf));
  return OpenedStore{std::move(shelf), std::move(store), path_};
}

void StopWhenInputEnds() {
  std::thread([] {
    for (char byte = 0; read(STDIN_FILENO, &byte, 1) > 0;) {
    }
    kill(getpid(), SIGTERM);
  }).detach();
}

}  // namespace nadir
