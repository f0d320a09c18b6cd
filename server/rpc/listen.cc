#include "server/rpc/listen.h"

#include <absl/strings/str_replace.h>
#include <absl/synchronization/mutex.h>
#include <grpc/grpc.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <openssl/ssl.h>

#include "core/types/status.h"
#include "grpc/health/v1/health.pb.h"
#include "proto/token.h"
#include "server/log.h"
#include "server/rpc/caller.h"
#include "server/rpc/grpc_service.h"
#include "server/rpc/strangers.h"

namespace nadir {
namespace {

constexpr int kMaxRequestBytes = 256 << 20;

// gRPC would only say that it cannot listen.
absl::Status CheckKeyPair(const std::string& cert, const std::string& key) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> tls(SSL_CTX_new(TLS_server_method()),
                                                         SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(tls.get(), cert.c_str()) != 1) {
    return Invalid("--tls-cert: {} holds no usable PEM certificate", cert);
  }
  if (SSL_CTX_use_PrivateKey_file(tls.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1) {
    return Invalid("--tls-key: {} must be the PEM key of {}, without a passphrase", key, cert);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Credentials(const AccessOptions& access) {
  if (access.tls_cert.empty() != access.tls_key.empty()) {
    return Invalid("--tls-cert and --tls-key go together; give both");
  }
  if (access.tls_cert.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  auto& pair = tls.pem_key_cert_pairs.emplace_back();
  NADIR_ASSIGN_OR_RETURN(pair.cert_chain, ReadCredentialFile(access.tls_cert));
  NADIR_ASSIGN_OR_RETURN(pair.private_key, ReadCredentialFile(access.tls_key));
  NADIR_RETURN_IF_ERROR(CheckKeyPair(access.tls_cert, access.tls_key));
  return grpc::SslServerCredentials(tls);
}

void Configure(grpc::ServerBuilder& builder) {
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  // With the default of 2, most calls of a busy server would start a thread and end it.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 32);
  // Debian's Abseil would check each of gRPC's locks for a cycle.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // gRPC inflates a message before it checks the size, so a small one could fill the memory.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
}

}  // namespace

absl::StatusOr<std::unique_ptr<grpc::Server>> Listen(Address& address, const std::string& socket,
                                                     const AccessOptions& access,
                                                     const Tokens& tokens, GrpcService& service) {
  NADIR_ASSIGN_OR_RETURN(const auto credentials, Credentials(access));
  // gRPC is content with any one of a name's addresses, so two servers could both take "localhost".
  if (address.host == "localhost") address.host = "127.0.0.1";
  // Never undone: after a large response, gRPC's last shutdown waits up to 10 s for a poller.
  grpc_init();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::health::v1::HealthCheckRequest::descriptor();  // Lets reflection describe health checks.
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  Configure(builder);
  if (tokens.required()) ReadNothingFromStrangers(builder, tokens);
  int port = 0;
  const std::string place =
      socket.empty() ? address.ToString() : "unix:" + absl::StrReplaceAll(socket, {{"%", "%25"}});
  builder.AddListeningPort(place, credentials, &port);
  service.RegisterWith(builder);
  gpr_set_log_function([](gpr_log_func_args*) {});  // A taken port is a screenful in gRPC's log.
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  // Only the place: gRPC's messages may quote a caller's headers.
  gpr_set_log_function([](gpr_log_func_args* entry) {
    static LogPace pace;
    if (pace.Allows()) LogWarning("grpc_fault", {{"file", entry->file}, {"line", entry->line}});
  });
  if (server == nullptr) {
    return absl::UnavailableError(fmt::format(
        "cannot listen on {}: it is in use, or not this machine's; give another --listen", place));
  }
  address.port = port;
  server->GetHealthCheckService()->SetServingStatus("nadir.v1.Nadir", true);
  return server;
}

}  // namespace nadir
