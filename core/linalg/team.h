// Threads that stay together through many short steps, where starting tasks would cost too much.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <cstdint>
#include <vector>

namespace nadir {

// The leader hands out each step's parts to helpers that spin. It takes any part that no helper has
// begun, so on a busy machine it seldom waits for a thread that is not running.
class Team {
 public:
  using Task = absl::FunctionRef<void(int part, int parts)>;

  // How many threads pay off for steps of about `work` multiply-adds.
  static int SizeFor(double work);
  // Runs `lead` on one of `size` threads, all of which take subnormal numbers for 0.
  static void Gather(int size, absl::FunctionRef<void(Team&)> lead);

  // For the leader: runs every part of `task`, which must not throw. Little `work` makes one part.
  // Interruptible before it begins.
  void Share(double work, Task task);

 private:
  struct alignas(64) Counter {
    std::atomic<int64_t> value = 0;
  };

  explicit Team(int size) : claimed_(size) {}
  int size() const { return static_cast<int>(claimed_.size()); }
  void Help(int part);
  void TryPart(int part, int64_t step);

  std::vector<Counter> claimed_;  // For each part, the last step in which it was taken.
  const Task* task_ = nullptr;
  Counter step_;      // The present one; negative at the end.
  Counter finished_;  // Parts, but for the leader's own, over all steps.
};

}  // namespace nadir
