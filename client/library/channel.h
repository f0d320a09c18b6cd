// A gRPC channel whose calls have deadlines, can be stopped, and outlast a restart of the server.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <memory>
#include <string>

#include "client/library/client.h"
#include "client/library/route.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace nadir {

class Channel {
 public:
  using Attempt = absl::FunctionRef<grpc::Status(grpc::ClientContext&)>;

  Channel(const Route& route, ClientOptions options);

  const std::shared_ptr<grpc::Channel>& get() const { return channel_; }

  // After UNAVAILABLE, true means that the server itself said so.
  bool connected() const;

  absl::Status CallOnce(const CallOptions& call, Attempt attempt) const;
  // Runs `attempt` again each time that the server goes away and comes back.
  absl::Status Call(const CallOptions& call, Attempt attempt) const;

 private:
  // False if `give_up` comes first.
  absl::StatusOr<bool> AwaitServer(const CallOptions& call, absl::Time give_up) const;

  std::string address_;
  ClientOptions options_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace nadir
