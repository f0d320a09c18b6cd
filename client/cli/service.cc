#include "client/cli/service.h"

#include <absl/strings/ascii.h>
#include <grpc/support/log.h>

#include <cstdlib>
#include <filesystem>

#include "client/cli/console.h"
#include "client/cli/exit_code.h"
#include "core/api/solve.h"
#include "core/types/status.h"
#include "proto/token.h"

namespace nadir::cli {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// No flag takes the token itself, since other users can read a command line.
absl::StatusOr<std::string> FindToken(const Arguments& arguments) {
  std::string token = Variable(kTokenVariable);
  if (arguments.token_file) {
    NADIR_ASSIGN_OR_RETURN(token, ReadCredentialFile(*arguments.token_file));
  } else if (token.empty()) {
    return token;
  }
  absl::StripAsciiWhitespace(&token);
  const absl::Status sound = CheckToken(token);
  if (sound.ok()) return token;
  return Invalid("{}: must hold one token and nothing else; {}",
                 arguments.token_file.value_or(kTokenVariable), std::string(sound.message()));
}

absl::StatusOr<std::string> FindRoots(const Arguments& arguments, bool tls) {
  const std::string path = arguments.tls_ca.value_or(tls ? Variable("NADIR_TLS_CA") : "");
  return path.empty() ? absl::StatusOr<std::string>("") : ReadCredentialFile(path);
}

}  // namespace

absl::StatusOr<Client> Connect(const Arguments& arguments, const CallOptions& call) {
  if (!arguments.server) {
    return Invalid(
        "this needs a server: start nadir-server, and give --server HOST:PORT or set NADIR_SERVER");
  }
  const auto warn = [server = *arguments.server](const absl::Status& /*cause*/) {
    Tell(fmt::format("Lost the server at {}; trying again", server));
  };
  ClientOptions options{
      .on_reconnect = warn,
      .allow_plaintext = arguments.allow_plaintext || Variable("NADIR_ALLOW_PLAINTEXT") == "1"};
  NADIR_ASSIGN_OR_RETURN(options.token, FindToken(arguments));
  NADIR_ASSIGN_OR_RETURN(options.tls_roots,
                         FindRoots(arguments, arguments.server->starts_with("tls://")));
  gpr_set_log_function([](gpr_log_func_args*) {});  // The status says what went wrong.
  return Client::Connect(*arguments.server, std::move(options), call);
}

std::string DatasetLabel(const std::string& path) {
  return Printable(std::filesystem::path(path).filename().string());
}

std::function<void(int64_t, int64_t)> ShowUpload(const Arguments& arguments, ProgressLine& line) {
  if (!arguments.server) return {};
  return [&line, server = *arguments.server](int64_t sent_bytes, int64_t total_bytes) {
    if (total_bytes < 1'000'000) return;  // Over before anyone could read about it.
    const auto sent = static_cast<double>(sent_bytes);
    const auto total = static_cast<double>(total_bytes);
    line.Show({.stage = fmt::format("uploading {:.1f} MB to {}", total / 1e6, server),
               .fraction = sent / total});
  };
}

Client::EventCallback ShowEvents(ProgressLine& line) {
  return [&line](const JobEvent& event) {
    Progress progress = event.progress;
    if (progress.stage.empty()) progress.stage = Name(event.state);
    line.Show(progress);
  };
}

absl::Status WhyNoModel(const Job& job) {
  if (job.state == JobState::kCancelled) {
    return absl::CancelledError("the job was cancelled before it had a model");
  }
  if (job.state != JobState::kFailed) {
    return absl::FailedPreconditionError(fmt::format(
        "job {0} is still {1}; `nadir wait {0} -o MODEL` waits for it", job.id, Name(job.state)));
  }
  if (absl::IsInvalidArgument(job.error)) return job.error;
  return absl::AbortedError("the job failed: " + Explain(job.error));
}

absl::StatusOr<Model> Download(const Client& client, const Job& job) {
  if (!job.summary) return WhyNoModel(job);
  NADIR_ASSIGN_OR_RETURN(Model model, client.GetModel(job.id));
  NADIR_RETURN_IF_ERROR(CheckModel(model));
  return model;
}

std::string Standing(const Job& job) {
  if (!job.error.ok()) return "failed: " + Explain(job.error);
  if (!job.summary) return std::string(Name(job.state));
  return fmt::format("{}, objective {:.10g}, gap {:.2g}", Name(job.summary->status),
                     job.summary->objective, job.summary->gap);
}

std::string LocalTime(absl::Time time) {
  return absl::FormatTime("%Y-%m-%d %H:%M:%S", time, absl::LocalTimeZone());
}

}  // namespace nadir::cli
