#include "server/rpc/watcher.h"

#include <grpcpp/impl/codegen/proto_utils.h>

#include "core/types/status.h"
#include "proto/wire.h"
#include "server/jobs/requests.h"
#include "server/rpc/caller.h"

namespace nadir {
namespace {

template <class Request>
absl::StatusOr<Request> Parse(grpc::ByteBuffer& bytes) {
  constexpr size_t kMostBytes = 2 * kMaxLabelBytes;  // Parsing more would hold up the others.
  Request request;
  if (bytes.Length() > kMostBytes ||
      !grpc::SerializationTraits<Request>::Deserialize(&bytes, &request).ok()) {
    return Unreadable();
  }
  NADIR_RETURN_IF_ERROR(CheckMessage(request));
  return request;
}

}  // namespace

Watcher::Watcher(WatcherHost& host, std::string owner, std::string_view token, bool streams,
                 Tally::Hold hold)
    : host_(host),
      owner_(std::move(owner)),
      token_(token),
      streams_(streams),
      hold_(std::move(hold)) {
  StartRead(&buffer_);
}

absl::StatusOr<std::string> Watcher::ReadRequest() {
  if (!streams_) {
    NADIR_ASSIGN_OR_RETURN(const auto request, Parse<v1::JobRequest>(buffer_));
    return request.job();
  }
  NADIR_ASSIGN_OR_RETURN(const auto request, Parse<v1::WatchJobRequest>(buffer_));
  sequence_ = request.after_sequence();
  NADIR_RETURN_IF_ERROR(CheckSequence(sequence_));
  return request.job();
}

void Watcher::Offer(const Events& events, bool latest_only) {
  if (ending_) return;
  behind_ = busy_;
  if (busy_) return;
  for (int k = 0; streams_ && k < events.size(); ++k) {
    if (events[k].sequence() <= sequence_) continue;
    sequence_ = events[k].sequence();
    const bool passed =
        k > 0 && k + 1 < events.size() && events[k].state() == events[k - 1].state();
    if (!(latest_only && passed)) unsent_.push_back(events[k].SerializeAsString());
  }
  if (const v1::JobEvent& last = *events.rbegin(); last.has_job()) {
    if (!streams_) unsent_.push_back(last.job().SerializeAsString());
    ending_ = absl::OkStatus();
  }
  SendNext();
}

bool Watcher::GoOn() {
  busy_ = false;
  SendNext();
  return behind_ && !busy_;
}

void Watcher::End(const absl::Status& status) {
  unsent_.clear();
  ending_ = status;
  if (!busy_) SendNext();
}

void Watcher::OnWriteDone(bool ok) {
  if (!ok) host_.Tell(*this, News::kGone);
  host_.Tell(*this, News::kWritten);
}

void Watcher::SendNext() {
  busy_ = ending_ || !unsent_.empty();
  if (unsent_.empty()) {
    if (ending_) Finish(ToGrpc(*ending_));
    return;
  }
  const grpc::Slice message(unsent_.front());
  unsent_.pop_front();
  buffer_ = grpc::ByteBuffer(&message, 1);
  if (ending_ && unsent_.empty()) {
    StartWriteAndFinish(&buffer_, {}, ToGrpc(*ending_));
  } else {
    StartWrite(&buffer_);
  }
}

}  // namespace nadir
