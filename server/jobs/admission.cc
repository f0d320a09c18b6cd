#include "server/jobs/admission.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>
#include <vector>

namespace nadir {
namespace {

constexpr int64_t kLastPlace = std::numeric_limits<int64_t>::max();

}  // namespace

Admission::Seat::~Seat() {
  const std::lock_guard lock(admission_.mutex_);
  admission_.seated_.erase(number_);
  admission_.MadeRoom();
}

// The most modest take their shares first, and leave the rest to the others.
int Admission::Seat::cores() const {
  const std::lock_guard lock(admission_.mutex_);
  std::vector<std::pair<int, int64_t>> wishes;
  for (const auto& [number, work] : admission_.seated_)
    wishes.emplace_back(work.most_cores, number);
  std::sort(wishes.begin(), wishes.end());
  int left = admission_.cores_;
  for (size_t k = 0;; ++k) {
    const int share = std::max(1, std::min(wishes[k].first, left / int(wishes.size() - k)));
    if (wishes[k].second == number_) return share;
    left -= share;
  }
}

int64_t Admission::used() const {
  const std::lock_guard lock(mutex_);
  return Used();
}

absl::StatusOr<std::unique_ptr<Admission::Seat>> Admission::Enter(
    int64_t bytes, absl::FunctionRef<absl::Status()> keep_going) {
  std::unique_lock lock(mutex_);
  const int64_t place = ++last_number_;
  line_[place] = std::min(bytes, capacity_);
  std::unique_ptr<Seat> seat;
  absl::Status status;
  while (status.ok() && (seat = TrySeat(place, {bytes, cores_})) == nullptr) {
    room_.wait_for(lock, std::chrono::milliseconds(100));
    lock.unlock();
    status = keep_going();
    lock.lock();
  }
  LeaveLine(place);
  if (!status.ok()) return status;
  return seat;
}

std::unique_ptr<Admission::Seat> Admission::AdmitNext(int64_t bytes, int most_cores) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Seat> seat =
      TrySeat(queue_place_ == 0 ? kLastPlace : queue_place_, {bytes, most_cores});
  if (seat == nullptr) {
    if (queue_place_ == 0) queue_place_ = ++last_number_;
    line_[queue_place_] = std::min(bytes, capacity_);
  } else if (queue_place_ != 0) {
    LeaveLine(queue_place_);
  }
  return seat;
}

void Admission::ForgetNext() {
  const std::lock_guard lock(mutex_);
  if (queue_place_ != 0) LeaveLine(queue_place_);
}

std::unique_ptr<Admission::Seat> Admission::AdmitPassing(int64_t bytes, int most_cores) {
  const std::lock_guard lock(mutex_);
  return TrySeat(kLastPlace, {bytes, most_cores});
}

int64_t Admission::RoomForPassing() const {
  const std::lock_guard lock(mutex_);
  return Room(kLastPlace);
}

int64_t Admission::Used() const {
  int64_t bytes = 0;
  for (const auto& [number, work] : seated_) bytes += work.bytes;
  return bytes;
}

int64_t Admission::Room(int64_t place) const {
  const int64_t used = Used();
  int64_t room = capacity_ - used;
  for (const auto& [ahead, wanted] : line_) {
    if (ahead >= place) break;
    int64_t earlier = 0;
    for (const auto& [number, work] : seated_) earlier += number < ahead ? work.bytes : 0;
    if (wanted <= capacity_ - earlier) room = std::min(room, capacity_ - used - wanted);
  }
  return room;
}

std::unique_ptr<Admission::Seat> Admission::TrySeat(int64_t place, Work work) {
  work.bytes = std::min(work.bytes, capacity_);
  if (work.bytes > Room(place)) return nullptr;
  seated_[++last_number_] = work;
  return std::make_unique<Seat>(*this, last_number_);
}

void Admission::LeaveLine(int64_t place) {
  MadeRoom();
  line_.erase(place);
  if (place == queue_place_) queue_place_ = 0;
}

void Admission::MadeRoom() {
  room_.notify_all();
  if (queue_place_ != 0) on_room_();
}

}  // namespace nadir
