#include "client/library/channel.h"

#include <absl/time/clock.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>

#include <optional>

#include "client/library/connection.h"
#include "core/types/status.h"

namespace nadir {
namespace {

constexpr absl::Duration kRetryPause = absl::Milliseconds(100);
// A retry starts on a ready channel, so one that lasts this long has reached the server.
constexpr absl::Duration kSignOfLife = absl::Seconds(1);

grpc::ChannelArguments Arguments(const Address& address) {
  grpc::ChannelArguments arguments;
  // A proxy has its own loopback, so it could only fail or pass the data to someone else.
  if (address.IsLoopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // A new client must not inherit an older one's back-off.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  return arguments;
}

std::shared_ptr<grpc::ChannelCredentials> Credentials(bool tls, const std::string& roots) {
  return tls ? grpc::SslCredentials({.pem_root_certs = roots}) : grpc::InsecureChannelCredentials();
}

}  // namespace

Channel::Channel(const Route& route, ClientOptions options)
    : address_(route.address.ToString()),
      options_(std::move(options)),
      channel_(grpc::CreateCustomChannel("dns:///" + address_,
                                         Credentials(route.tls, options_.tls_roots),
                                         Arguments(route.address))) {}

absl::Status Channel::CallOnce(const CallOptions& call, Attempt attempt) const {
  NADIR_RETURN_IF_ERROR(CheckCall(call));
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(call.deadline));
  if (!options_.token.empty()) context.AddMetadata("authorization", "Bearer " + options_.token);
  const std::stop_callback on_stop(call.stop, [&] { context.TryCancel(); });
  const grpc::Status status = attempt(context);
  if (status.error_code() == grpc::CANCELLED) {
    NADIR_RETURN_IF_ERROR(CheckCall(call));
    return absl::UnavailableError("the server dropped the call");
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

bool Channel::connected() const { return channel_->GetState(false) == GRPC_CHANNEL_READY; }

absl::Status Channel::Call(const CallOptions& call, Attempt attempt) const {
  std::optional<absl::Time> give_up;
  while (true) {
    const absl::Time start = absl::Now();
    absl::Status status = CallOnce(call, attempt);
    if (!absl::IsUnavailable(status)) return status;
    const absl::Duration lasted = absl::Now() - start;
    absl::SleepFor(kRetryPause);  // By then, a server that was stopping has hung up.
    // A server that stays connected and is only slow to refuse must not be tried for ever.
    if (!give_up || lasted > (connected() ? options_.reconnect_timeout : kSignOfLife)) {
      give_up = absl::Now() + options_.reconnect_timeout;
      if (options_.on_reconnect) options_.on_reconnect(status);
    }
    NADIR_ASSIGN_OR_RETURN(const bool back, AwaitServer(call, *give_up));
    if (back) continue;
    const std::string patience = absl::FormatDuration(options_.reconnect_timeout);
    if (connected()) {
      return absl::UnavailableError(fmt::format("the server at {} has been unavailable for {}: {}",
                                                address_, patience, std::string(status.message())));
    }
    return absl::UnavailableError(fmt::format(
        "lost the server at {}, and it did not come back within {}; jobs that it accepted go on "
        "once it is restarted",
        address_, patience));
  }
}

absl::StatusOr<bool> Channel::AwaitServer(const CallOptions& call, absl::Time give_up) const {
  while (absl::Now() < give_up) {
    NADIR_RETURN_IF_ERROR(CheckCall(call));
    if (channel_->WaitForConnected(absl::ToChronoTime(absl::Now() + kRetryPause))) return true;
  }
  return false;
}

}  // namespace nadir
