#include "server/jobs/feed.h"

#include <algorithm>
#include <chrono>

#include "core/types/status.h"
#include "proto/translate.h"

namespace nadir {
namespace {

constexpr int kMostEvents = 128;
constexpr int kRecentEvents = 40;  // A reader that is two seconds behind misses nothing.
constexpr std::chrono::milliseconds kPatience{100};

// Drops every second one of the older events, except changes of state.
void Thin(Events& events) {
  Events kept;
  for (int k = 0; k < events.size(); ++k) {
    const bool recent = k >= events.size() - kRecentEvents;
    if (recent || k % 2 == 0 || events[k].state() != events[k - 1].state()) *kept.Add() = events[k];
  }
  events.Swap(&kept);
}

int64_t LastSequence(const Events& events) { return events.rbegin()->sequence(); }

}  // namespace

void Feed::Show(const JobRecord& record) {
  const std::lock_guard lock(mutex_);
  if (record.job().state() != job_.state()) events_ = record.events();
  job_ = record.job();
  if (IsFinal(job_.state())) *events_.rbegin()->mutable_job() = job_;
  changed_.notify_all();
}

void Feed::AddProgress(const v1::Progress& progress) {
  const std::lock_guard lock(mutex_);
  const int64_t sequence = LastSequence(events_) + 1;
  v1::JobEvent& event = *events_.Add();
  event.set_sequence(sequence);
  event.set_state(v1::JOB_STATE_RUNNING);
  *event.mutable_progress() = progress;
  if (events_.size() > kMostEvents) Thin(events_);
  changed_.notify_all();
}

Events Feed::events() const {
  const std::lock_guard lock(mutex_);
  return events_;
}

int64_t Feed::last_sequence() const {
  const std::lock_guard lock(mutex_);
  return LastSequence(events_);
}

bool Feed::cancel_requested() const {
  const std::lock_guard lock(mutex_);
  return job_.cancel_requested();
}

absl::StatusOr<v1::Job> Feed::Follow(int64_t sequence, OnEvent on_event,
                                     KeepGoing keep_going) const {
  while (true) {
    NADIR_RETURN_IF_ERROR(keep_going());
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kPatience,
                      [&] { return LastSequence(events_) > sequence || IsFinal(job_.state()); });
    const auto next = std::partition_point(events_.begin(), events_.end(), [&](const auto& event) {
      return event.sequence() <= sequence;
    });
    if (next == events_.end()) {
      if (IsFinal(job_.state())) return job_;
      continue;
    }
    // NOLINTNEXTLINE(performance-*): the original may be thinned once the lock is released.
    const v1::JobEvent event = *next;
    lock.unlock();
    sequence = event.sequence();
    on_event(event);
    if (event.has_job()) return event.job();
  }
}

}  // namespace nadir
