#include "core/linalg/team.h"

#include <absl/cleanup/cleanup.h>

#include <thread>

#include "core/linalg/interrupt.h"
#include "core/linalg/lane_math.h"
#include "core/linalg/parallel.h"

namespace nadir {
namespace {

// A long wait means that the other thread has lost its core, which it may then have from this one.
template <class Condition>
void SpinUntil(const Condition& holds) {
  constexpr int kSpins = 500;
  for (int spins = 0; spins < kSpins; ++spins) {
    if (holds()) return;
#if defined(__SSE2__)
    _mm_pause();
#endif
  }
  while (!holds()) std::this_thread::yield();
}

}  // namespace

int Team::SizeFor(double work) { return PartsFor(work / 20); }

void Team::Gather(int size, absl::FunctionRef<void(Team&)> lead) {
  Team team(size);
  // Whoever comes first leads, so the threads may start in any order, or be one and the same.
  std::atomic<int> arrivals = 0;
  ForEachPart(size, [&](int /*part*/) {
    [[maybe_unused]] const FlushSubnormals flush;
    if (const int member = arrivals++; member > 0) return team.Help(member);
    const absl::Cleanup dismiss = [&] { team.step_.value = -1; };
    lead(team);
  });
}

void Team::Share(double work, Task task) {
  constexpr double kLeastShared = 1e5;
  constexpr double kLongWork = 1e8;
  if (work > kLongWork) CheckInterrupt();
  if (size() == 1 || work < kLeastShared) return task(0, 1);
  task_ = &task;
  const int64_t step = ++step_.value;
  task(0, size());
  for (int part = 1; part < size(); ++part) TryPart(part, step);
  SpinUntil([&] { return finished_.value == step * (size() - 1); });
}

void Team::Help(int part) {
  for (int64_t step = 0;;) {
    SpinUntil([&] { return step_.value != step; });
    step = step_.value;
    if (step < 0) return;
    TryPart(part, step);
  }
}

void Team::TryPart(int part, int64_t step) {
  int64_t before = step - 1;
  if (!claimed_[part].value.compare_exchange_strong(before, step)) return;
  (*task_)(part, size());
  ++finished_.value;
}

}  // namespace nadir
