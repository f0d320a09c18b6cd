// nadir-server's flags.
#include <absl/strings/numbers.h>
#include <getopt.h>
#include <google/protobuf/stubs/logging.h>

#include <cstring>
#include <map>
#include <vector>

#include "core/types/status.h"
#include "server/jobs/scheduler_flags.h"
#include "server/log.h"
#include "server/rpc/serve.h"

namespace nadir {
namespace {

constexpr int kMaxCount = 1024;
constexpr int kFirstFlag = 256;
constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

absl::Status SetCount(const std::string& value, int& count) {
  if (absl::SimpleAtoi(value, &count) && count >= 1 && count <= kMaxCount) return absl::OkStatus();
  return Invalid("must be from 1 to {}, not '{}'", kMaxCount, value);
}

absl::Status SetLevel(const std::string& name) {
  const std::map<std::string, LogLevel> levels = {
      {"info", LogLevel::kInfo}, {"warning", LogLevel::kWarning}, {"error", LogLevel::kError}};
  if (!levels.contains(name)) return Invalid("must be info, warning or error, not '{}'", name);
  SetLogLevel(levels.at(name));
  return absl::OkStatus();
}

std::vector<Flag> ServerFlags(ServerOptions& options) {
  std::vector<Flag> flags = {
      {"listen", "HOST:PORT", "Where to listen (default 127.0.0.1:50051; port 0 takes a free one)",
       [&](const std::string& value) -> absl::Status {
         NADIR_ASSIGN_OR_RETURN(options.listen, Address::Parse(value));
         return absl::OkStatus();
       }},
      SwitchFlag("private", "Serve this user alone, keep nothing, and end with standard input",
                 options.is_private),
      {"workers", "N", "The most jobs to run at once (default: --cores)",
       [&](const std::string& value) { return SetCount(value, options.scheduler.workers); }},
      {"cores", "N", "The cores that running jobs share (default: all)",
       [&](const std::string& value) { return SetCount(value, options.scheduler.cores); }},
  };
  for (Flag& flag : StoreFlags(options.store)) flags.push_back(std::move(flag));
  for (Flag& flag : SchedulerFlags(options.scheduler)) flags.push_back(std::move(flag));
  for (Flag& flag : AccessFlags(options.access)) flags.push_back(std::move(flag));
  for (Flag& flag : SiteFlags(options.site)) flags.push_back(std::move(flag));
  flags.push_back({"log-level", "LEVEL", "info, warning or error (default info)", SetLevel});
  return flags;
}

std::string Help(const std::vector<Flag>& flags) {
  std::string text =
      "Queues and solves Nadir's jobs, over gRPC.\n\nUsage: nadir-server [options]\n\n";
  for (const Flag& flag : flags) {
    text +=
        fmt::format("  {:<28}{}\n", fmt::format("--{} {}", flag.name, flag.value_name), flag.help);
  }
  return text + R"(  --version, --help

Example:
  nadir-server --store jobs &
  nadir solve lasso data.csv --target y --server 127.0.0.1:50051
)";
}

// For getopt_long, which then returns kFirstFlag + k for flags[k].
std::vector<option> LongOptions(const std::vector<Flag>& flags) {
  std::vector<option> known;
  known.reserve(flags.size() + 3);
  for (const Flag& flag : flags) {
    known.push_back({flag.name, flag.value_name.empty() ? no_argument : required_argument, nullptr,
                     kFirstFlag + static_cast<int>(known.size())});
  }
  known.insert(known.end(),
               {{"help", no_argument, nullptr, 'h'}, {"version", no_argument, nullptr, 'v'}, {}});
  return known;
}

// A URL may hold a password, which must show neither in an error nor in the list of processes. So
// the command line is read from a copy, and each URL in the original is cut after its scheme.
std::vector<std::string> HideUrls(int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  for (int k = 1; k < argc; ++k) {
    if (char* url = std::strstr(argv[k], "://")) std::memset(url + 3, 0, std::strlen(url + 3));
  }
  return words;
}

bool IsForSharing(std::string_view flag) {
  return flag == "listen" || flag == "store" || flag == "tokens" || flag == "drain" ||
         flag.starts_with("http") || flag.starts_with("tls");
}

int Fail(const absl::Status& status, int code) {
  fmt::print(stderr, "nadir-server: {}\n", std::string(status.message()));
  return code;
}

}  // namespace

int ServerMain(int argc, char** argv, Solver solver) {
  // Otherwise text that is not UTF-8, in a request or a sent model, puts a plain line in the log.
  google::protobuf::SetLogHandler(nullptr);
  if (argc == 3 && std::string_view(argv[1]) == kWorkerFlag) ServeAsWorker(solver, argv[2]);

  SetLogLevel(LogLevel::kInfo);
  ServerOptions options{.scheduler = {.workers = 0}};
  const std::vector<std::string> words = HideUrls(argc, argv);
  const std::vector<Flag> flags = ServerFlags(options);
  const std::vector<option> known = LongOptions(flags);
  const char* shared_flag = nullptr;
  for (int found = 0; (found = getopt_long(argc, argv, "+h", known.data(), nullptr)) != -1;) {
    if (found == '?') return Fail(Invalid("see --help"), kBadUsage);
    if (found == 'h' || found == 'v') {
      fmt::print("{}", found == 'h' ? Help(flags) : "nadir-server " NADIR_VERSION "\n");
      return 0;
    }
    const Flag& flag = flags[found - kFirstFlag];
    if (IsForSharing(flag.name)) shared_flag = flag.name;
    const char* value = optarg ? words[optind - 1].c_str() + (optarg - argv[optind - 1]) : "";
    if (const absl::Status set = flag.set(value); !set.ok()) {
      return Fail(Invalid("--{}: {}", flag.name, std::string(set.message())), kBadUsage);
    }
  }
  if (optind < argc) return Fail(Invalid("unexpected '{}'; see --help", argv[optind]), kBadUsage);
  if (options.is_private && shared_flag != nullptr) {
    return Fail(Invalid("--{}: does not go with --private; give only one", shared_flag), kBadUsage);
  }
  if (options.is_private) options.scheduler.run.drain = {};
  if (options.scheduler.workers == 0) options.scheduler.workers = options.scheduler.cores;
  const absl::Status served = Serve(options, solver);
  return served.ok() ? 0 : Fail(served, absl::IsInvalidArgument(served) ? kBadUsage : kFailure);
}

}  // namespace nadir
