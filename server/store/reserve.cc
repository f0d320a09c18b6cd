#include "server/store/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace nadir {

bool Reserve::Refill() {
  if (whole_) return true;
  const int descriptor = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return false;
  const int error = posix_fallocate(descriptor, 0, kBytes);
  whole_ = error == 0 || error == EFBIG;  // No reserve helps against a limit on each file's size.
  close(descriptor);
  return whole_;
}

bool Reserve::Spend() {
  constexpr uintmax_t kPart = 256 << 10;
  whole_ = false;
  std::error_code error;
  const uintmax_t left = std::filesystem::file_size(path_, error);
  if (error || left == 0) return false;
  std::filesystem::resize_file(path_, left - std::min(left, kPart), error);
  return !error;
}

}  // namespace nadir
