// Splitting work among threads. The split depends only on the work and the thread count, so the
// same count gives the same bits.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>

namespace nadir {

// The most threads that the calling thread's work may use from now on.
void SetThreads(int threads);
int Processors();

// How many threads pay off for about `work` multiply-adds. 1 inside ForEachPart.
int PartsFor(double work);

// Runs task(0), ..., task(parts - 1) in parallel, under the caller's InterruptScope. An exception
// from one of them is thrown again here.
void ForEachPart(int parts, absl::FunctionRef<void(int part)> task);

struct Range {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t size() const { return end - begin; }
};

// One of `parts` nearly equal pieces of [0, count), cut at multiples of 8.
Range PartOf(int64_t count, int part, int parts);

// Runs `task` on pieces that cover [0, count).
void ForEachRange(int64_t count, double work, absl::FunctionRef<void(Range)> task);

}  // namespace nadir
