// Both ends of a worker process. They talk over a socket, which is the child's standard input.
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/util/delimited_message_util.h>
#include <malloc.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "core/types/status.h"
#include "server/store/files.h"
#include "server/store/folder_shelf.h"
#include "server/workers/worker.h"

namespace nadir {
namespace {

// The longest that the server waits on a worker's socket, so a frozen worker can still be killed.
constexpr std::chrono::milliseconds kPatience = 2 * kTick;

std::string Frame(const google::protobuf::Message& message) {
  std::string bytes;
  google::protobuf::io::StringOutputStream stream(&bytes);
  google::protobuf::util::SerializeDelimitedToZeroCopyStream(message, &stream);
  return bytes;
}

// Takes what it could send off the front of `bytes`. False if the other end has gone.
bool SendSome(int socket, std::string& bytes) {
  const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  if (sent < 0) return errno == EAGAIN || errno == EINTR;
  bytes.erase(0, sent);
  return true;
}

// Each end sends one message and then awaits one, so the stream never reads ahead into another.
bool Receive(int socket, google::protobuf::Message& message) {
  google::protobuf::io::FileInputStream stream(socket);
  message.Clear();
  return google::protobuf::util::ParseDelimitedFromZeroCopyStream(&message, &stream, nullptr);
}

absl::Status CannotStart() {
  return absl::UnavailableError(FileError("start", "a worker").message());
}

// Short of memory, the kernel should take a job that is over its estimate, then any other job, and
// the server last.
class KillOrder {
 public:
  void Start(int64_t estimate) {
    estimate_ = estimate;
    Set(kWithinEstimate);
  }

  void Update() {
    int64_t size = 0;
    int64_t resident = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    Set(resident * getpagesize() > estimate_ + kProgramBytes ? kOverEstimate : kWithinEstimate);
  }

 private:
  static constexpr int kWithinEstimate = 500;
  static constexpr int kOverEstimate = 1000;
  static constexpr int64_t kProgramBytes = 64 << 20;

  void Set(int score) {
    if (std::exchange(score_, score) != score) std::ofstream("/proc/self/oom_score_adj") << score;
  }

  int64_t estimate_ = 0;
  int score_ = 0;
};

class ProcessWorker final : public Worker {
 public:
  explicit ProcessWorker(std::string folder) : folder_(std::move(folder)) {}
  ~ProcessWorker() override { Reap(); }

  absl::StatusOr<Report> Exchange(const Order& order) override {
    if (order.has_assignment()) {
      if (socket_ >= 0 && Readable(0)) Reap();  // It died while idle, which is no job's fault.
      if (socket_ < 0) NADIR_RETURN_IF_ERROR(Spawn());
      phase_ = Report::LOADING;
    }
    if (!awaiting_) unsent_ = Frame(order);
    if (!SendSome(socket_, unsent_)) return Death();
    Report report;
    awaiting_ = !unsent_.empty() || !Readable(kPatience.count());
    if (awaiting_) {
      report.set_phase(phase_);
    } else if (!Receive(socket_, report)) {
      return Death();
    }
    phase_ = report.phase();
    return report;
  }

  bool Kill() override {
    Reap();
    return true;
  }

 private:
  absl::Status Spawn() {
    constexpr const char* kProgram = "/proc/self/exe";  // The same code, even after an upgrade.
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      return CannotStart();
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    std::string flag = kWorkerFlag;
    std::array<char*, 4> arguments = {program_invocation_name, flag.data(), folder_.data()};
    const int error = posix_spawn(&child_, kProgram, &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error != 0) {
      close(ends[0]);
      errno = error;
      return CannotStart();
    }
    socket_ = ends[0];
    const timeval timeout{.tv_usec = std::chrono::microseconds(kPatience).count()};
    setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    const timeval half_a_report{.tv_sec = 10};  // A worker that froze within one counts as dead.
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &half_a_report, sizeof half_a_report);
    return absl::OkStatus();
  }

  bool Readable(int milliseconds) const {
    pollfd request{.fd = socket_, .events = POLLIN};
    return poll(&request, 1, milliseconds) > 0;
  }

  // Ends the child, if there is one, and returns its wait status.
  int Reap() {
    int status = 0;
    if (socket_ < 0) return status;
    kill(child_, SIGKILL);
    waitpid(child_, &status, 0);
    close(std::exchange(socket_, -1));
    awaiting_ = false;
    return status;
  }

  absl::Status Death() {
    const int status = Reap();
    if (!WIFSIGNALED(status)) {
      return absl::InternalError(fmt::format("the worker exited with {}", WEXITSTATUS(status)));
    }
    return absl::InternalError(
        fmt::format("the worker died of SIG{}{}", sigabbrev_np(WTERMSIG(status)),
                    WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : ""));
  }

  std::string folder_;
  pid_t child_ = 0;
  int socket_ = -1;        // Open exactly while there is a child.
  bool awaiting_ = false;  // The last order has had no answer yet.
  std::string unsent_;     // The rest of that order.
  Report::Phase phase_ = Report::DONE;
};

}  // namespace

std::unique_ptr<Worker> MakeProcessWorker(const std::filesystem::path& folder) {
  return std::make_unique<ProcessWorker>(folder);
}

void ServeAsWorker(Solver solver, const std::filesystem::path& folder) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A worker that is stuck would not see its socket close.
  prctl(PR_SET_NAME, "nadir-worker");
  KillOrder kill_order;
  FolderShelf shelf(folder);
  const std::unique_ptr<Worker> worker = MakeThreadWorker(solver, shelf);
  for (Order order; Receive(STDIN_FILENO, order);) {
    if (order.has_assignment()) {
      kill_order.Start(order.assignment().memory());
    } else {
      kill_order.Update();
    }
    const absl::StatusOr<Report> report = worker->Exchange(order);
    if (!report.ok() ||
        !google::protobuf::util::SerializeDelimitedToFileDescriptor(*report, STDIN_FILENO))
      break;
    // A job that ends within its first tick has taken too little memory to be worth a trim.
    if (report->phase() == Report::DONE && !order.has_assignment()) malloc_trim(0);
  }
  _exit(0);  // Without waiting for the solve.
}

}  // namespace nadir
