// nadir-server's flags.
#include <absl/strings/numbers.h>
#include <getopt.h>

#include <array>
#include <cstdlib>

#include "core/types/status.h"
#include "server/jobs/scheduler.h"
#include "server/log.h"
#include "server/rpc/serve.h"

namespace nadir {
namespace {

constexpr int kMaxCount = 1024;
constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

constexpr std::string_view kHelp = R"(Queues and solves Nadir's jobs, over gRPC.

Usage: nadir-server [--listen HOST:PORT] [--store FOLDER] [--workers N] [--cores N]

  --listen HOST:PORT  Where to listen (default 127.0.0.1:50051; port 0 takes a free one).
                      There is no login: whoever can connect can read and delete everything.
  --store FOLDER      Where jobs, data and models are kept (default $XDG_STATE_HOME/nadir,
                      else ~/.local/state/nadir)
  --workers N         The most jobs to run at once (default: --cores)
  --cores N           The cores that running jobs share (default: all)
  --version, --help

Example:
  nadir-server --store jobs &
  nadir solve lasso data.csv --target y --server 127.0.0.1:50051
)";

std::filesystem::path DefaultStore() {
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/') {
    return std::filesystem::path(state) / "nadir";
  }
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / ".local/state/nadir";
}

absl::Status SetCount(std::string_view flag, const std::string& value, int& count) {
  if (absl::SimpleAtoi(value, &count) && count >= 1 && count <= kMaxCount) return absl::OkStatus();
  return Invalid("{}: must be from 1 to {}, not '{}'", flag, kMaxCount, value);
}

absl::Status SetOption(int flag, const std::string& value, ServerOptions& options) {
  if (flag == 'w') return SetCount("--workers", value, options.workers);
  if (flag == 'c') return SetCount("--cores", value, options.cores);
  if (flag == 'l') {
    const absl::StatusOr<Address> address = Address::Parse(value);
    if (!address.ok()) return Invalid("--listen: {}", std::string(address.status().message()));
    options.listen = *address;
  } else {
    if (value.find("://") != std::string::npos) return Invalid("--store: give a folder, not a URL");
    options.store = value;
  }
  return absl::OkStatus();
}

int Fail(const absl::Status& status, int code) {
  fmt::print(stderr, "nadir-server: {}\n", std::string(status.message()));
  return code;
}

}  // namespace

int ServerMain(int argc, char** argv, Solver solver) {
  if (argc == 3 && std::string_view(argv[1]) == kWorkerFlag) ServeAsWorker(solver, argv[2]);

  constexpr std::array<option, 7> kFlags = {{{"listen", required_argument, nullptr, 'l'},
                                             {"store", required_argument, nullptr, 's'},
                                             {"workers", required_argument, nullptr, 'w'},
                                             {"cores", required_argument, nullptr, 'c'},
                                             {"help", no_argument, nullptr, 'h'},
                                             {"version", no_argument, nullptr, 'v'}}};
  ServerOptions options{.store = DefaultStore(), .workers = 0, .cores = AvailableCores()};
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", kFlags.data(), nullptr)) != -1;) {
    if (flag == '?') return Fail(Invalid("see --help"), kBadUsage);
    if (flag == 'h' || flag == 'v') {
      fmt::print("{}", flag == 'h' ? kHelp : "nadir-server " NADIR_VERSION "\n");
      return 0;
    }
    if (const absl::Status set = SetOption(flag, optarg, options); !set.ok()) {
      return Fail(set, kBadUsage);
    }
  }
  if (optind < argc) return Fail(Invalid("unexpected '{}'; see --help", argv[optind]), kBadUsage);
  if (options.store.empty()) return Fail(Invalid("--store: give a folder"), kBadUsage);
  if (options.workers == 0) options.workers = options.cores;
  SetLogLevel(LogLevel::kInfo);
  const absl::Status served = Serve(options, solver);
  return served.ok() ? 0 : Fail(served, kFailure);
}

}  // namespace nadir
