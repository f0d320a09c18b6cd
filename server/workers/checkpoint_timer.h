#pragma once

#include <absl/time/time.h>

#include <algorithm>

namespace nadir {

// Says when a solve should make a checkpoint: so seldom that making and storing them takes a
// fiftieth of its time at most, and never while the last one is still on its way.
class CheckpointTimer {
 public:
  static constexpr int kTimePerCost = 50;

  CheckpointTimer() = default;
  CheckpointTimer(absl::Duration least, absl::Time now) : least_(least), due_(now + least) {}

  bool Due(absl::Time now) const { return !under_way_ && now >= due_; }

  // Makes one due at once, and it is the last.
  void Hurry() {
    if (hurried_ || under_way_ || least_ == absl::InfiniteDuration()) return;
    hurried_ = true;
    due_ = absl::InfinitePast();
  }

  void Begin(absl::Time now) {
    under_way_ = true;
    begun_ = now;
  }

  void End(absl::Time now) {
    under_way_ = false;
    due_ =
        hurried_ ? absl::InfiniteFuture() : now + std::max(least_, kTimePerCost * (now - begun_));
  }

 private:
  absl::Duration least_ = absl::InfiniteDuration();
  absl::Time due_ = absl::InfiniteFuture();
  absl::Time begun_;
  bool under_way_ = false;
  bool hurried_ = false;
};

}  // namespace nadir
