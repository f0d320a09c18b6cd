// The bytes of an input: a mapped file, or all that a pipe or a gzip stream gave.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>

#include "client/io/mapping.h"
#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir::io {

// What a pipe or a gzip file may give, since it is all held at once: half of the machine's memory.
size_t MostStreamBytes();

class Source {
 public:
  // "-" is standard input.
  static absl::StatusOr<Source> Open(const std::string& path,
                                     size_t most_stream_bytes = MostStreamBytes());

  const std::string& name() const { return name_; }
  std::string_view bytes() const { return bytes_; }
  // The bytes after any byte-order mark.
  std::string_view text() const;
  bool gzipped() const { return gzipped_; }

  // Lets `dataset` point into the bytes, and brings them into memory in one call rather than a
  // page fault at a time.
  void LendTo(Dataset& dataset) const;
  // Takes a part that has been read out of the process's memory. It can still be read again.
  void Release(std::string_view part) const;

  template <class... Args>
  absl::Status Error(fmt::format_string<Args...> format, Args&&... args) const {
    return Invalid("{}: {}", name_, fmt::format(format, std::forward<Args>(args)...));
  }
  // `at` points into text(), on the line numbered `line`. Columns count characters from 1.
  absl::Status ErrorAt(int64_t line, const char* at, std::string_view message) const;

 private:
  absl::Status ReadStream(int descriptor, size_t most_bytes);

  std::string name_;
  std::shared_ptr<Mapping> mapping_;
  std::string_view bytes_;
  bool maps_file_ = false;
  bool gzipped_ = false;
};

}  // namespace nadir::io
