// What a server refuses. docs/limits.md explains each figure.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace nadir {

struct Limits {
  int64_t upload_bytes = int64_t{64} << 30;  // Of one dataset, with its names and levels.
  int64_t fits = 1'000'000;                  // Lambdas times folds, of one job.

  // Of each owner.
  int64_t stored_bytes = int64_t{1} << 40;
  int64_t queued_jobs = 100'000;
  int64_t watchers = 2'000;
  int64_t calls = 512;  // At once, apart from watches and waits. Each has a thread.

  // An upload that gets no bytes for this long is dropped, whether or not it is still connected.
  int64_t upload_timeout_seconds = 120;
};

// "64 GiB", "1.5 MiB", "12 bytes".
std::string SizeText(int64_t bytes);

// Both say "FACT, and the server allows MOST (nadir-server FLAG); REMEDY". A request that can never
// pass is INVALID_ARGUMENT; one that can once its owner holds less is RESOURCE_EXHAUSTED.
absl::Status OverLimit(std::string_view fact, std::string_view most, std::string_view flag,
                       std::string_view remedy);
absl::Status OverQuota(std::string_view fact, std::string_view most, std::string_view flag,
                       std::string_view remedy);

}  // namespace nadir
