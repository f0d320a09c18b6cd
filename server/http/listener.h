// A small HTTP server that reads no request bodies.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "proto/wire.h"

struct MHD_Daemon;

namespace nadir {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::string host;
  std::string token;  // A bearer token, or the password of basic authentication.
};

struct HttpResponse {
  int code = 200;
  std::string body;
  std::string type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers;
};

class HttpListener {
 public:
  // Called from a thread for each connection.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Speaks TLS if given the paths of a PEM certificate and key.
  static absl::StatusOr<std::unique_ptr<HttpListener>> Start(const Address& address,
                                                             const std::string& tls_cert,
                                                             const std::string& tls_key,
                                                             Handler handler);
  // Closes the connections, and waits for the handlers that are running.
  ~HttpListener();

  // With the port that was taken, if 0 was asked for.
  const std::string& url() const { return url_; }

 private:
  Handler handler_;
  std::string certificate_;
  std::string key_;
  std::string url_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace nadir
