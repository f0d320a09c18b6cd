// One call of WatchJob or WaitJob.
#pragma once

#include <grpcpp/generic/async_generic_service.h>

#include <deque>
#include <optional>
#include <string>

#include "server/access/tally.h"
#include "server/jobs/feed.h"

namespace nadir {

class Watcher;

// gRPC's threads tell it what happens to a call, and must not be kept waiting. It then calls the
// watcher's methods, all from one thread.
class WatcherHost {
 public:
  enum class News { kRead, kWritten, kGone, kDone };
  virtual void Tell(Watcher& watcher, News news) = 0;

 protected:
  ~WatcherHost() = default;
};

class Watcher final : public grpc::ServerGenericBidiReactor {
 public:
  // A watcher that `streams` gets events, and one that does not gets only the final job.
  Watcher(WatcherHost& host, std::string owner, std::string_view token, bool streams,
          Tally::Hold hold);

  const std::string& owner() const { return owner_; }
  const std::string& token() const { return token_; }
  bool streams() const { return streams_; }
  // After kRead. Returns the job's id.
  absl::StatusOr<std::string> ReadRequest();

  // Sends what it has not yet seen of `events`. With `latest_only`, of the progress only the last.
  // While earlier ones are still on their way it does nothing but fall behind.
  void Offer(const Events& events, bool latest_only);
  // After kWritten. Returns whether it fell behind, and is now ready for another offer.
  bool GoOn();
  // Drops what is unsent. It may be repeated.
  void End(const absl::Status& status);

 private:
  using News = WatcherHost::News;
  void OnReadDone(bool /*ok*/) override { host_.Tell(*this, News::kRead); }
  void OnWriteDone(bool ok) override;
  void OnCancel() override { host_.Tell(*this, News::kGone); }
  void OnDone() override { host_.Tell(*this, News::kDone); }
  void SendNext();

  WatcherHost& host_;
  const std::string owner_;
  const std::string token_;
  const bool streams_;
  const Tally::Hold hold_;
  grpc::ByteBuffer buffer_;  // The request, and then each message in turn.
  int64_t sequence_ = 0;     // Of the last event seen.
  std::deque<std::string> unsent_;
  std::optional<absl::Status> ending_;  // Follows the unsent messages.
  bool busy_ = false;                   // A write is under way, or the call has been finished.
  bool behind_ = false;
};

}  // namespace nadir
