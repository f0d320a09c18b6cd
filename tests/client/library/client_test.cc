// Connecting, deadlines, reconnection, and the manual's example.
#include <absl/time/clock.h>
#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "core/types/catalogue.h"
#include "tests/server/harness/server_fixture.h"

namespace nadir {
namespace {

using enum absl::StatusCode;
using ClientTest = ServerFixture;

// A port of our own that refuses connections, or takes them and says nothing.
class DeadPort {
 public:
  explicit DeadPort(bool listens) {
    sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&place), size), 0);
    getsockname(socket_, reinterpret_cast<sockaddr*>(&place), &size);
    if (listens) listen(socket_, 1);
    address_ = "127.0.0.1:" + std::to_string(ntohs(place.sin_port));
  }
  ~DeadPort() { close(socket_); }

  const std::string& address() const { return address_; }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::string address_;
};

TEST(Connect, SaysWhatIsWrong) {
  EXPECT_TRUE(IsError(Client::Connect("no port").status(), kInvalidArgument, "HOST:PORT"));
  for (const bool listens : {false, true}) {
    const DeadPort port(listens);
    const auto client = Client::Connect(port.address(), {.connect_timeout = absl::Seconds(0.2)});
    EXPECT_TRUE(IsError(client.status(), kUnavailable, "no Nadir server answers at"));
  }
}

// y = 2 x, and x has the standard deviation sqrt(1.25), so the slope is 2 - 0.1 / sqrt(1.25).
TEST_F(ClientTest, TheManualsExampleSolvesOnTheRealServer) {
  Start(1, NADIR_SERVER);
  const CommandResult result = RunCommand("'" NADIR_EXAMPLE "' " + address());
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_NE(result.output.find("optimal, slope 1.910"), std::string::npos) << result.output;
}

TEST_F(ClientTest, IgnoresAProxyForLoopback) {
  Start();
  const DeadPort proxy(false);
  const CommandResult result = RunCommand("no_proxy= no_grpc_proxy= http_proxy=http://" +
                                          proxy.address() + " '" NADIR_EXAMPLE "' " + address());
  EXPECT_EQ(result.exit_code, 0) << result.output;
}

TEST_F(ClientTest, ADeadlineOrAStopEndsTheCallButNotTheJob) {
  Start();
  const std::string job = Submit(Gated());
  EXPECT_TRUE(IsError(client().Wait(job, {absl::Now() + absl::Milliseconds(50)}).status(),
                      kDeadlineExceeded));
  std::stop_source stop;
  const auto on_event = [&](const JobEvent&) { stop.request_stop(); };
  EXPECT_TRUE(
      IsError(client().Watch(job, on_event, 0, {.stop = stop.get_token()}).status(), kCancelled));
  OpenGate();
  EXPECT_EQ(Must(client().Wait(job)).state, JobState::kSucceeded);
}

TEST_F(ClientTest, AStoppedUploadLeavesNothing) {
  Start();
  std::stop_source stop;
  const SubmitOptions options{.on_upload = [&](int64_t sent, int64_t total) {
    if (sent > total / 2) stop.request_stop();
  }};
  const auto job = client().Submit(Gated(), Ramp(1'000'000), options, {.stop = stop.get_token()});
  EXPECT_TRUE(IsError(job.status(), kCancelled));
  EXPECT_EQ(Stop(SIGTERM), 0);
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(ClientTest, ASolveOutlastsRestartsWithoutRepeatingAnEvent) {
  Start();
  std::atomic<int> losses = 0;
  const Client patient =
      Must(Client::Connect(address(), {.on_reconnect = [&](const absl::Status&) { ++losses; }}));
  std::vector<int64_t> sequences;
  std::atomic<int> runs = 0;
  auto model = std::async(std::launch::async, [&] {
    return patient.Solve(Gated(), Ramp(), [&](const JobEvent& event) {
      sequences.push_back(event.sequence);
      if (event.progress.stage == "running") ++runs;
    });
  });
  int restarts = 0;
  for (const int signal : {SIGKILL, SIGTERM}) {
    EXPECT_TRUE(Eventually([&] { return runs > restarts; }));
    Stop(signal);
    Start();
    ++restarts;
  }
  OpenGate();
  EXPECT_EQ(Must(model.get()).summary.status, SolveStatus::kOptimal);
  EXPECT_GE(losses, 1);
  EXPECT_EQ(std::ranges::adjacent_find(sequences, std::greater_equal()), sequences.end());
  EXPECT_EQ(Must(client().ListJobs()).jobs.size(), 1);
}

TEST_F(ClientTest, AnUploadOutlastsARestart) {
  Start();
  bool restarted = false;
  const SubmitOptions options{.on_upload = [&](int64_t sent, int64_t total) {
    if (sent < total / 2 || std::exchange(restarted, true)) return;
    Stop();
    Start();
  }};
  Must(Client(client()).Submit(Gated(), Ramp(1'000'000), options));
  EXPECT_EQ(Must(client().ListJobs()).jobs.size(), 1);
  EXPECT_EQ(StoredFiles(), 1);
}

TEST_F(ClientTest, GivesUpOnAServerThatStaysAway) {
  Start();
  const Client hasty = Must(Client::Connect(address(), {.reconnect_timeout = absl::Seconds(0.3)}));
  Stop();
  EXPECT_TRUE(IsError(hasty.ListJobs().status(), kUnavailable, "lost the server"));
}

TEST_F(ClientTest, ListsTheCatalogue) {
  Start();
  const std::vector<ProblemDescription> problems = Must(client().ListProblems());
  ASSERT_EQ(problems.size(), Problems().size());
  EXPECT_EQ(problems[0].name, Problems()[0].name);
  EXPECT_EQ(problems[0].options.size(), Problems()[0].options.size());
}

}  // namespace
}  // namespace nadir
