// How much of something each owner holds at this moment: calls, watches, bytes on their way in.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace nadir {

// Safe to use from many threads. It must outlive its holds.
class Tally {
 public:
  // Gives the amount back when its last copy is destroyed.
  using Hold = std::shared_ptr<void>;

  // Null if the owner would then hold more than `most`.
  Hold Take(const std::string& owner, int64_t amount, int64_t most) {
    const std::lock_guard lock(mutex_);
    int64_t& held = held_[owner];
    if (amount > most - held) return nullptr;
    held += amount;
    return Hold(&held, [this, &held, amount](void* /*held*/) {
      const std::lock_guard again(mutex_);
      held -= amount;
    });
  }

 private:
  std::mutex mutex_;
  std::map<std::string, int64_t> held_;  // Guarded by mutex_. Owners are few, and never erased.
};

}  // namespace nadir
