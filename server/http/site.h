// What --http serves: health for probes, metrics, and the status page.
#pragma once

#include <memory>
#include <string>

#include "server/access/access_options.h"
#include "server/http/listener.h"
#include "server/http/metrics.h"
#include "server/http/site_options.h"

namespace nadir {

class StatusSite {
 public:
  StatusSite(const SiteOptions& options, const Tokens& tokens, Observed server)
      : options_(options), tokens_(tokens), server_(server) {}

  // Serves until the site is destroyed, if the options give an address.
  absl::Status Listen(const AccessOptions& access);
  const std::string& url() const { return listener_->url(); }

 private:
  HttpResponse Answer(const HttpRequest& request) const;
  bool IsOwnHost(std::string_view header) const;
  absl::StatusOr<HttpResponse> Route(const HttpRequest& request) const;
  absl::StatusOr<HttpResponse> Page(const HttpRequest& request, const std::string& owner) const;

  const SiteOptions& options_;
  const Tokens& tokens_;
  const Observed server_;
  const Metrics metrics_;
  std::unique_ptr<HttpListener> listener_;  // Last, so that it stops first.
};

}  // namespace nadir
