// The cores and the memory of one server, which its jobs and large predictions share.
//
// Work that does not fit yet waits in line, and what fits may pass it, so no core idles behind it.
// Passing ends once the work that was running when it joined the line has left it room. So it waits
// for that work, and for one round of those that passed it.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

namespace nadir {

// Safe to use from many threads. Sizes are in bytes; work above the capacity runs alone.
class Admission {
 public:
  // Holds memory and a share of the cores until it is destroyed.
  class Seat {
   public:
    Seat(Admission& admission, int64_t number) : admission_(admission), number_(number) {}
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat();

    // Equal shares, which change as others come and go: at least one, and all the cores in total.
    int cores() const;

   private:
    Admission& admission_;
    const int64_t number_;
  };

  // `on_room` is called when a job that was turned away may fit.
  Admission(int cores, int64_t memory, std::function<void()> on_room)
      : cores_(cores), capacity_(memory), on_room_(std::move(on_room)) {}

  int64_t capacity() const { return capacity_; }
  int64_t used() const;

  // Waits for a seat. An error from `keep_going`, which is asked several times a second, ends that.
  absl::StatusOr<std::unique_ptr<Seat>> Enter(int64_t bytes,
                                              absl::FunctionRef<absl::Status()> keep_going);

  // For the job whose turn it is. If that gives null, the job has the queue's place in line.
  std::unique_ptr<Seat> AdmitNext(int64_t bytes, int most_cores);
  // No job is waiting after all.
  void ForgetNext();
  // For a job that passes it, and the most that such a job may need.
  std::unique_ptr<Seat> AdmitPassing(int64_t bytes, int most_cores);
  int64_t RoomForPassing() const;

 private:
  struct Work {
    int64_t bytes;
    int most_cores;
  };

  // These need mutex_. Work is numbered as it takes a seat or a place in line.
  int64_t Used() const;
  int64_t Room(int64_t place) const;
  std::unique_ptr<Seat> TrySeat(int64_t place, Work work);
  void LeaveLine(int64_t place);
  void MadeRoom();

  const int cores_;
  const int64_t capacity_;
  const std::function<void()> on_room_;

  mutable std::mutex mutex_;  // Guards the rest.
  std::condition_variable room_;
  std::map<int64_t, Work> seated_;
  std::map<int64_t, int64_t> line_;  // The bytes that each needs.
  int64_t last_number_ = 0;
  int64_t queue_place_ = 0;  // 0 unless a job is in line.
};

}  // namespace nadir
