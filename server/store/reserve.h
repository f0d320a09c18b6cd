// Room on the disk that is set aside in a file, since even deleting a job takes some.
#pragma once

#include <cstdint>
#include <filesystem>

namespace nadir {

// One thread at a time.
class Reserve {
 public:
  static constexpr int64_t kBytes = int64_t{16} << 20;

  explicit Reserve(std::filesystem::path path) : path_(std::move(path)) {}

  // Takes back what was spent. False if the disk has too little room for that.
  bool Refill();
  // Frees a small part, since any other writer may take what is free. False if nothing is left.
  bool Spend();

 private:
  std::filesystem::path path_;
  bool whole_ = false;
};

}  // namespace nadir
