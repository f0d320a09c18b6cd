#include "server/rpc/strangers.h"

#include <grpcpp/ext/health_check_service_server_builder_option.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/server_interceptor.h>

#include <atomic>

#include "grpc/health/v1/health.pb.h"
#include "server/rpc/caller.h"

namespace nadir {
namespace {

using grpc::experimental::Interceptor;
using grpc::experimental::ServerRpcInfo;
using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

// Check is served as a stream, which looks the same on the wire and leaves the reading to us.
class Health final : public grpc::Service, public grpc::HealthCheckServiceInterface {
 public:
  Health() {
    using namespace grpc::internal;
    AddMethod(new RpcServiceMethod(
        "/grpc.health.v1.Health/Check", RpcMethod::BIDI_STREAMING,
        new BidiStreamingHandler<Health, HealthCheckRequest, HealthCheckResponse>(&Health::Check,
                                                                                  this)));
  }

  void SetServingStatus(const std::string& /*service*/, bool /*serving*/) override {}
  void SetServingStatus(bool serving) override { serving_ = serving; }
  void Shutdown() override { serving_ = false; }

 private:
  grpc::Status Check(grpc::ServerContext* /*context*/,
                     grpc::ServerReaderWriter<HealthCheckResponse, HealthCheckRequest>* stream) {
    HealthCheckResponse response;
    response.set_status(serving_ ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING);
    stream->WriteLast(response, {});
    return grpc::Status::OK;
  }

  std::atomic<bool> serving_ = true;
};

// An interceptor cannot choose a call's status, only cancel it.
class TokenCheck final : public Interceptor {
 public:
  TokenCheck(grpc::ServerContextBase& context, const Tokens& tokens)
      : context_(context), tokens_(tokens) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* step) override {
    using enum grpc::experimental::InterceptionHookPoints;
    if (step->QueryInterceptionHookPoint(POST_RECV_INITIAL_METADATA) &&
        !Authenticate(context_, tokens_).ok()) {
      context_.TryCancel();
    }
    step->Proceed();
  }

 private:
  grpc::ServerContextBase& context_;
  const Tokens& tokens_;
};

class ReflectionGuard final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit ReflectionGuard(const Tokens& tokens) : tokens_(tokens) {}

  Interceptor* CreateServerInterceptor(ServerRpcInfo* call) override {
    const bool reflects = std::string_view(call->method()).starts_with("/grpc.reflection.");
    return reflects ? new TokenCheck(*call->server_context(), tokens_) : nullptr;
  }

 private:
  const Tokens& tokens_;
};

}  // namespace

void ReadNothingFromStrangers(grpc::ServerBuilder& builder, const Tokens& tokens) {
  auto health = std::make_unique<Health>();
  builder.RegisterService(health.get());
  builder.SetOption(
      std::make_unique<grpc::HealthCheckServiceServerBuilderOption>(std::move(health)));
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> guards;
  guards.push_back(std::make_unique<ReflectionGuard>(tokens));
  builder.experimental().SetInterceptorCreators(std::move(guards));
}

}  // namespace nadir
