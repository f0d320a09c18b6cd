#include "server/rpc/watchers.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <set>
#include <thread>
#include <unordered_map>

#include "core/types/status.h"
#include "server/rpc/caller.h"
#include "server/rpc/watcher.h"

namespace nadir {
namespace {

using Clock = std::chrono::steady_clock;

// A job's watchers share 500 events a second. Up to kCrowd of them can each have all that it makes.
constexpr std::chrono::milliseconds kPausePerWatcher{2};
constexpr int64_t kCrowd = 25;
constexpr std::chrono::milliseconds kTick{50};
constexpr std::chrono::seconds kTokenCheckPause{1};

struct Refusal final : grpc::ServerGenericBidiReactor {
  explicit Refusal(const absl::Status& status) { Finish(ToGrpc(status)); }
  void OnDone() override { delete this; }
};

// The watchers of one job.
struct Audience {
  std::shared_ptr<const Feed> feed;
  std::shared_ptr<void> subscription;
  std::set<Watcher*> watchers;
  int64_t streams = 0;    // The watchers that want progress.
  Clock::time_point due;  // A crowd gets no progress before this.

  void Offer(Watcher& watcher, const Events& events) const {
    watcher.Offer(events, streams > kCrowd);
    if (const absl::Status status = feed->status(); !status.ok()) watcher.End(status);
  }
};

// The calls are generic ones, since only those can be refused before their request is received.
class WatchService final : public grpc::CallbackGenericService, private WatcherHost {
 public:
  WatchService(Service& service, const Tokens& tokens, const std::atomic<bool>& closing)
      : service_(service),
        tokens_(tokens),
        closing_(closing),
        thread_([this](const std::stop_token& stop) { Run(stop); }) {}

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const bool streams = context->method() == "/nadir.v1.Nadir/WatchJob";
    if (!streams && context->method() != "/nadir.v1.Nadir/WaitJob") {
      return new Refusal(absl::UnimplementedError("Nadir " NADIR_VERSION " has no such call"));
    }
    const absl::StatusOr<std::string> owner = Authenticate(*context, tokens_);
    if (!owner.ok()) return new Refusal(owner.status());
    const int64_t most = service_.limits().watchers;
    Tally::Hold hold = watching_.Take(*owner, 1, most);
    if (hold != nullptr)
      return new Watcher(*this, *owner, TokenOf(*context), streams, std::move(hold));
    return new Refusal(OverQuota("you have too many watches and waits open", std::to_string(most),
                                 "--max-watchers", "close some; their jobs go on"));
  }

 private:
  void Tell(Watcher& watcher, News news) override {
    Post([this, &watcher, news] { React(watcher, news); });
  }

  void Post(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    posted_.notify_one();
  }

  // The rest runs on thread_.

  void Run(const std::stop_token& stop) {
    for (bool last = false; !last;) {
      std::unique_lock lock(mutex_);
      const Clock::duration pause = jobs_.empty() ? Clock::duration(std::chrono::hours(1)) : kTick;
      posted_.wait_for(lock, stop, pause, [&] { return !tasks_.empty(); });
      last = stop.stop_requested();
      const auto tasks = std::exchange(tasks_, {});
      lock.unlock();
      for (const std::function<void()>& task : tasks) task();
      if (Clock::now() >= token_check_due_) EndRevoked();
      for (auto job = stale_.begin(); job != stale_.end();) {
        job = Update(*job) ? stale_.erase(job) : std::next(job);
      }
      if (!closing_) continue;
      for (const auto& entry : jobs_) entry.first->End(ServerStopping());
    }
  }

  void EndRevoked() {
    for (const auto& [watcher, job] : jobs_) {
      const absl::Status status = CheckNotRevoked(tokens_, watcher->token(), watcher->owner());
      if (!status.ok()) watcher->End(status);
    }
    token_check_due_ = Clock::now() + kTokenCheckPause;
  }

  void React(Watcher& watcher, News news) {
    switch (news) {
      case News::kRead:
        if (const absl::Status joined = Join(watcher); !joined.ok()) watcher.End(joined);
        break;
      case News::kWritten:
        if (watcher.GoOn()) stale_.insert(jobs_.at(&watcher));
        break;
      case News::kGone:
        watcher.End(ClientGone());
        break;
      case News::kDone:
        Leave(watcher);
        delete &watcher;
    }
  }

  absl::Status Join(Watcher& watcher) {
    NADIR_ASSIGN_OR_RETURN(const std::string job, watcher.ReadRequest());
    NADIR_RETURN_IF_ERROR(CheckNotRevoked(tokens_, watcher.token(), watcher.owner()));
    NADIR_ASSIGN_OR_RETURN(const auto feed, service_.FindFeed(watcher.owner(), job));
    Audience& audience = audiences_[job];
    if (audience.feed == nullptr) {
      audience.feed = feed;
      audience.subscription = feed->Subscribe([this, job] { Post([this, job] { Changed(job); }); });
    }
    audience.watchers.insert(&watcher);
    audience.streams += watcher.streams() ? 1 : 0;
    jobs_[&watcher] = job;
    audience.Offer(watcher, audience.feed->events());
    return absl::OkStatus();
  }

  void Leave(Watcher& watcher) {
    const auto entry = jobs_.extract(&watcher);
    if (entry.empty()) return;
    Audience& audience = audiences_.at(entry.mapped());
    audience.watchers.erase(&watcher);
    audience.streams -= watcher.streams() ? 1 : 0;
    if (audience.watchers.empty()) audiences_.erase(entry.mapped());
  }

  // The end of a job waits for no pause.
  void Changed(const std::string& job) {
    const auto found = audiences_.find(job);
    if (found == audiences_.end()) return;
    Audience& audience = found->second;
    if (Clock::now() < audience.due && audience.feed->events().rbegin()->has_job()) {
      audience.due = {};
    }
    stale_.insert(job);
  }

  // Returns false if it is too soon.
  bool Update(const std::string& job) {
    const auto found = audiences_.find(job);
    if (found == audiences_.end()) return true;
    Audience& audience = found->second;
    if (Clock::now() < audience.due) return false;
    const Events events = audience.feed->events();
    for (Watcher* watcher : audience.watchers) audience.Offer(*watcher, events);
    if (audience.streams > kCrowd && !events.rbegin()->has_job()) {
      audience.due = Clock::now() + audience.streams * kPausePerWatcher;
    }
    return true;
  }

  Service& service_;
  const Tokens& tokens_;
  const std::atomic<bool>& closing_;
  Tally watching_;

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::vector<std::function<void()>> tasks_;  // Guarded by mutex_.

  // These belong to thread_.
  std::map<std::string, Audience> audiences_;
  std::unordered_map<Watcher*, std::string> jobs_;
  std::set<std::string> stale_;  // The jobs whose watchers have something to get.
  Clock::time_point token_check_due_;

  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace

std::unique_ptr<grpc::CallbackGenericService> MakeWatchService(Service& service,
                                                               const Tokens& tokens,
                                                               const std::atomic<bool>& closing) {
  return std::make_unique<WatchService>(service, tokens, closing);
}

}  // namespace nadir
