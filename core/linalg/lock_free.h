// Passes in which threads update shared numbers without locks.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <type_traits>

#include "core/linalg/parallel.h"

namespace nadir {

// How a kernel reaches the numbers that it updates. Written as a template over these two, it serves
// one thread and many.
struct OwnAccess {
  template <class T>
  static T Load(const T& value) {
    return value;
  }
  template <class T>
  static void Store(T& target, std::type_identity_t<T> value) {
    target = value;
  }
  template <class T>
  static void Add(T& target, std::type_identity_t<T> amount) {
    target += amount;
  }
  static void AddExactly(double& target, double amount) { target += amount; }
};

struct SharedAccess {
  template <class T>
  static T Load(const T& value) {
    return std::atomic_ref(const_cast<T&>(value)).load(std::memory_order_relaxed);
  }
  template <class T>
  static void Store(T& target, std::type_identity_t<T> value) {
    std::atomic_ref(target).store(value, std::memory_order_relaxed);
  }
  // As fast as a plain addition, but it may overwrite what another thread adds at that moment.
  template <class T>
  static void Add(T& target, std::type_identity_t<T> amount) {
    Store(target, Load(target) + amount);
  }
  // Loses nothing, at several times the cost.
  static void AddExactly(double& target, double amount) {
    std::atomic_ref(target).fetch_add(amount, std::memory_order_relaxed);
  }
};

// Runs `task` on short pieces that cover [0, count), on `threads` threads that each take the next
// piece when free. `threads` comes from PartsFor(work), where `work` counts the multiply-adds of
// the whole pass. Interruptible between pieces. Once it returns or throws, the other threads have
// ended, and what they wrote may be read in the plain way.
void LockFreePass(int threads, int64_t count, double work,
                  absl::FunctionRef<void(int thread, Range piece)> task);

}  // namespace nadir
