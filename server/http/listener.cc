#include "server/http/listener.h"

#include <microhttpd.h>
#include <netdb.h>

#include <vector>

#include "core/types/status.h"
#include "proto/token.h"
#include "server/access/tokens.h"

namespace nadir {
namespace {

// One peer cannot take every connection, and so keep out the health probes.
constexpr int kMostConnections = 256;
constexpr int kMostConnectionsOfOnePeer = 64;
constexpr int kIdleSeconds = 10;

std::string HeaderOf(MHD_Connection* connection, const char* name) {
  const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
  return value == nullptr ? "" : value;
}

std::string TokenOf(MHD_Connection* connection) {
  char* password = nullptr;
  MHD_free(MHD_basic_auth_get_username_password(connection, &password));
  const std::unique_ptr<char, void (*)(void*)> held(password, MHD_free);
  if (password != nullptr) return password;
  return std::string(BearerToken(HeaderOf(connection, "Authorization")));
}

MHD_Result AddParameter(void* request, MHD_ValueKind /*kind*/, const char* key, const char* value) {
  static_cast<HttpRequest*>(request)->query[key] = value == nullptr ? "" : value;
  return MHD_YES;
}

// It answers as soon as the headers are in, so the connection closes and a body is never read.
MHD_Result OnRequest(void* handler, MHD_Connection* connection, const char* path,
                     const char* method, const char* /*version*/, const char* /*body*/,
                     size_t* /*body_size*/, void** /*state*/) {
  HttpRequest request{.method = method,
                      .path = path,
                      .host = HeaderOf(connection, "Host"),
                      .token = TokenOf(connection)};
  MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, AddParameter, &request);
  HttpResponse answer = (*static_cast<HttpListener::Handler*>(handler))(request);

  const std::unique_ptr<MHD_Response, void (*)(MHD_Response*)> response(
      MHD_create_response_from_buffer(answer.body.size(), answer.body.data(),
                                      MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (response == nullptr) return MHD_NO;
  answer.headers["Content-Type"] = answer.type;
  for (const auto& [name, value] : answer.headers) {
    MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  }
  return MHD_queue_response(connection, answer.code, response.get());
}

using Resolved = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

absl::StatusOr<Resolved> Resolve(const Address& address) {
  std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &wanted, &found);
  if (error != 0) return Invalid("--http: {}: {}", address.host, gai_strerror(error));
  return Resolved(found, freeaddrinfo);
}

}  // namespace

absl::StatusOr<std::unique_ptr<HttpListener>> HttpListener::Start(const Address& address,
                                                                  const std::string& tls_cert,
                                                                  const std::string& tls_key,
                                                                  Handler handler) {
  NADIR_ASSIGN_OR_RETURN(const Resolved resolved, Resolve(address));
  auto listener = std::make_unique<HttpListener>();
  listener->handler_ = std::move(handler);
  unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
  if (resolved->ai_family == AF_INET6) flags |= MHD_USE_DUAL_STACK;
  std::vector<MHD_OptionItem> options = {
      {MHD_OPTION_SOCK_ADDR, 0, resolved->ai_addr},
      {MHD_OPTION_CONNECTION_LIMIT, kMostConnections},
      {MHD_OPTION_PER_IP_CONNECTION_LIMIT, kMostConnectionsOfOnePeer},
      {MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds}};
  if (!tls_cert.empty()) {
    NADIR_ASSIGN_OR_RETURN(listener->certificate_, ReadCredentialFile(tls_cert));
    NADIR_ASSIGN_OR_RETURN(listener->key_, ReadCredentialFile(tls_key));
    static char versions[] = "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1";
    flags |= MHD_USE_TLS;
    options.insert(options.end(), {{MHD_OPTION_HTTPS_MEM_CERT, 0, listener->certificate_.data()},
                                   {MHD_OPTION_HTTPS_MEM_KEY, 0, listener->key_.data()},
                                   {MHD_OPTION_HTTPS_PRIORITIES, 0, versions}});
  }
  options.push_back({MHD_OPTION_END});

  listener->daemon_ =
      MHD_start_daemon(flags, address.port, nullptr, nullptr, OnRequest, &listener->handler_,
                       MHD_OPTION_ARRAY, options.data(), MHD_OPTION_END);
  if (listener->daemon_ == nullptr) {
    return absl::UnavailableError(
        fmt::format("cannot listen on {}: it is in use, or not this machine's; give another --http",
                    address.ToString()));
  }
  listener->url_ =
      fmt::format("{}://{}:{}/", tls_cert.empty() ? "http" : "https", address.host,
                  MHD_get_daemon_info(listener->daemon_, MHD_DAEMON_INFO_BIND_PORT)->port);
  return listener;
}

HttpListener::~HttpListener() {
  if (daemon_ != nullptr) MHD_stop_daemon(daemon_);
}

}  // namespace nadir
