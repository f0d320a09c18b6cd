#include "server/http/site.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include "core/types/status.h"
#include "server/http/assets.h"
#include "server/http/pages.h"

namespace nadir {
namespace {

// Even if markup did slip into a page, it could run nothing and send nothing elsewhere.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

HttpResponse ErrorResponse(const absl::Status& status) {
  HttpResponse response{.code = 400, .body = std::string(status.message()) + '\n'};
  if (absl::IsUnauthenticated(status)) {
    response.code = 401;
    response.body = "Give a token: as the password, with any user name, or as a bearer token.\n";
    response.headers["WWW-Authenticate"] = R"(Basic realm="Nadir")";
  } else if (absl::IsNotFound(status)) {
    response.code = 404;
  } else if (absl::IsPermissionDenied(status)) {
    response.code = 403;
  } else if (!absl::IsInvalidArgument(status)) {
    // The store's own words may name hosts and paths, and a probe has shown no token.
    response = {.code = 503, .body = "The server cannot answer now.\n"};
  }
  return response;
}

bool IsNumeric(const std::string& host) {
  in6_addr number{};
  if (!host.starts_with('[')) return inet_pton(AF_INET, host.c_str(), &number) == 1;
  return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &number) == 1;
}

bool IsJobId(const std::string& text) {
  return text.size() == kIdDigits && absl::c_all_of(text, absl::ascii_isxdigit);
}

}  // namespace

std::vector<Flag> SiteFlags(SiteOptions& options) {
  return {{"http", "HOST:PORT", "Serve health, metrics and the status page here (default: nowhere)",
           [&](const std::string& value) -> absl::Status {
             NADIR_ASSIGN_OR_RETURN(const Address address, Address::Parse(value));
             options.address = address;
             options.hosts.push_back(absl::AsciiStrToLower(address.host));
             return absl::OkStatus();
           }},
          {"http-host", "NAME", "A name by which the page is reached; may be repeated",
           [&](const std::string& value) {
             options.hosts.push_back(absl::AsciiStrToLower(value));
             if (Address::Parse(value + ":0").ok()) return absl::OkStatus();
             return Invalid("give a name alone, such as nadir.example.org, not '{}'", value);
           }}};
}

absl::Status StatusSite::Listen(const AccessOptions& access) {
  if (!options_.address) return absl::OkStatus();
  const auto answer = [this](const HttpRequest& request) { return Answer(request); };
  NADIR_ASSIGN_OR_RETURN(
      listener_, HttpListener::Start(*options_.address, access.tls_cert, access.tls_key, answer));
  return absl::OkStatus();
}

// Another site can point a name of its own at this server, and then read it through a visitor's
// browser. It cannot do so with a number, or with a name that is ours.
bool StatusSite::IsOwnHost(std::string_view header) const {
  absl::StatusOr<Address> address = Address::Parse(header);
  if (!address.ok()) address = Address::Parse(std::string(header) + ":0");
  if (!address.ok()) return false;
  const std::string host = absl::AsciiStrToLower(address->host);
  return host == "localhost" || IsNumeric(host) || absl::c_linear_search(options_.hosts, host);
}

absl::StatusOr<HttpResponse> StatusSite::Page(const HttpRequest& request,
                                              const std::string& owner) const {
  Html page;
  if (const auto job = request.query.find("job"); job != request.query.end()) {
    if (!IsJobId(job->second)) return absl::NotFoundError("That is not a job's id.");
    NADIR_ASSIGN_OR_RETURN(page, OneJobPage(server_, owner, job->second));
  } else {
    int64_t before = kUnlimited;
    if (request.query.contains("before") &&
        !absl::SimpleAtoi(request.query.at("before"), &before)) {
      return Invalid("before: must be a whole number");
    }
    NADIR_ASSIGN_OR_RETURN(page, OverviewPage(server_, owner, before));
  }
  return HttpResponse{.body = page.markup(), .type = "text/html; charset=utf-8"};
}

absl::StatusOr<HttpResponse> StatusSite::Route(const HttpRequest& request) const {
  if (request.method != "GET" && request.method != "HEAD") {
    return HttpResponse{
        .code = 405, .body = "This site is read-only.\n", .headers = {{"Allow", "GET, HEAD"}}};
  }
  if (request.path == "/healthz") return HttpResponse{.body = "ok\n"};
  if (request.path == "/readyz") {
    if (server_.stopping || !server_.store.GetUsage("").ok()) return absl::UnavailableError("");
    return HttpResponse{.body = "ok\n"};
  }

  if (!IsOwnHost(request.host)) {
    return absl::PermissionDeniedError(
        "The server does not know itself by that name. Use its numeric address, or start it with "
        "--http-host NAME.");
  }
  NADIR_ASSIGN_OR_RETURN(const std::string owner, tokens_.OwnerOf(request.token));
  if (request.path == "/") return Page(request, owner);
  if (request.path == "/metrics") {
    return HttpResponse{.body = metrics_.Scrape(server_), .type = "text/plain; version=0.0.4"};
  }
  if (request.path == "/page.css") return HttpResponse{.body = kPageStyle, .type = "text/css"};
  if (request.path == "/page.js") {
    return HttpResponse{.body = kPageScript, .type = "text/javascript"};
  }
  return absl::NotFoundError("There is no such page.");
}

HttpResponse StatusSite::Answer(const HttpRequest& request) const {
  absl::StatusOr<HttpResponse> routed = Route(request);
  HttpResponse response = routed.ok() ? *std::move(routed) : ErrorResponse(routed.status());
  response.headers.insert({{"Content-Security-Policy", kContentPolicy},
                           {"X-Content-Type-Options", "nosniff"},
                           {"Cross-Origin-Resource-Policy", "same-origin"},
                           {"Cache-Control", "no-store"}});
  return response;
}

}  // namespace nadir
