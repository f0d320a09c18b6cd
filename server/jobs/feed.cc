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
  if (record.revision() <= revision_ || IsFinal(job_.state())) return;
  revision_ = record.revision();
  status_ = absl::OkStatus();
  job_ = record.job();
  const int64_t seen = events_.empty() ? 0 : LastSequence(events_);
  for (const v1::JobEvent& event : record.events()) {
    if (event.sequence() > seen) *events_.Add() = event;
  }
  if (!IsFinal(job_.state()) && events_.size() > kMostEvents) Thin(events_);
  if (IsFinal(job_.state())) *events_.rbegin()->mutable_job() = job_;
  Changed();
}

void Feed::AddProgress(int attempt, const v1::Progress& progress) {
  const std::lock_guard lock(mutex_);
  if (job_.state() != v1::JOB_STATE_RUNNING || job_.attempts() != attempt) return;
  const int64_t sequence = LastSequence(events_) + 1;
  v1::JobEvent& event = *events_.Add();
  event.set_sequence(sequence);
  event.set_state(v1::JOB_STATE_RUNNING);
  *event.mutable_progress() = progress;
  if (events_.size() > kMostEvents) Thin(events_);
  Changed();
}

void Feed::Abandon(absl::Status reason) {
  const std::lock_guard lock(mutex_);
  if (IsFinal(job_.state())) return;
  status_ = std::move(reason);
  Changed();
}

void Feed::Changed() {
  changed_.notify_all();
  for (const std::function<void()>& on_change : subscribers_) on_change();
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

absl::Status Feed::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

std::shared_ptr<void> Feed::Subscribe(std::function<void()> on_change) const {
  std::unique_lock lock(mutex_);
  const auto entry = subscribers_.insert(subscribers_.end(), std::move(on_change));
  lock.unlock();
  return {&*entry, [feed = shared_from_this(), entry](void*) {
            const std::lock_guard leaving(feed->mutex_);
            feed->subscribers_.erase(entry);
          }};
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
      if (!status_.ok()) return status_;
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

std::shared_ptr<Feed> Feeds::Open(const std::string& job) {
  const std::lock_guard lock(mutex_);
  if (feeds_.size() >= prune_at_) {
    std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
    prune_at_ = 2 * feeds_.size() + 1;
  }
  std::weak_ptr<Feed>& entry = feeds_[job];
  std::shared_ptr<Feed> feed = entry.lock();
  if (feed == nullptr) entry = feed = std::make_shared<Feed>();
  return feed;
}

std::shared_ptr<Feed> Feeds::Find(const std::string& job) const {
  const std::lock_guard lock(mutex_);
  const auto found = feeds_.find(job);
  return found == feeds_.end() ? nullptr : found->second.lock();
}

std::map<std::string, std::shared_ptr<Feed>> Feeds::All() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::shared_ptr<Feed>> held;
  for (const auto& [job, entry] : feeds_) {
    if (std::shared_ptr<Feed> feed = entry.lock()) held[job] = std::move(feed);
  }
  return held;
}

}  // namespace nadir
