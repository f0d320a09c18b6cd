#pragma once

#include <absl/status/status.h>
#include <google/protobuf/stubs/logging.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace nadir {

// Each target defines it.
void Fuzz(std::string_view bytes);

// Ends the run, and libFuzzer saves the input.
inline void Require(bool holds, const absl::Status& status) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", status.ToString().c_str());
  std::abort();
}

inline void RequireOk(const absl::Status& status) { Require(status.ok(), status); }

// Bad input must be called bad input. Returns whether it was good.
inline bool Accepted(const absl::Status& status) {
  Require(status.ok() || absl::IsInvalidArgument(status), status);
  return status.ok();
}

}  // namespace nadir

// NOLINTNEXTLINE(misc-definitions-in-headers): each target is one file.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const google::protobuf::LogSilencer quiet;
  nadir::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
