// Networks through the command, and through a server that is restarted.
#include <fmt/format.h>

#include <csignal>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

using NetworkCommand = CommandTest;

TEST_F(NetworkCommand, ReadsATableByTheRulesOfTheOtherModels) {
  std::string table = "size,shop,sold\n";
  for (int i = 0; i < 200; ++i)
    table +=
        fmt::format("{},{},{}\n", i % 10, "ab"[i / 100], (i % 10 > 4) == (i < 100) ? "yes" : "no");
  Write("sales.csv", table + ",a,no\n");
  Write("new.csv", "shop,size\na,9\nb,9\nb,\nc,1\n");
  EXPECT_THAT(
      Output("solve network sales.csv --target sold --missing drop -o m"),
      AllOf(HasSubstr("softmax"), HasSubstr("20 more rows"), HasSubstr("validation log-loss")));
  const Rows rows = SplitCsv(Output("predict m new.csv"));
  EXPECT_EQ(rows[0], (std::vector<std::string>{"prediction", "probability_no", "probability_yes"}));
  EXPECT_EQ(rows[1][0] + ',' + rows[2][0] + ',' + rows[3][0], "yes,no,");
  EXPECT_THAT(Output("verify m sales.csv"), HasSubstr("holds"));
  EXPECT_THAT(Output("export m --to arrays"),
              AllOf(HasSubstr("weights_0.npy"), HasSubstr("3 x 64")));
  const std::string compared =
      Output("compare network sales.csv --target sold --missing drop --epochs 3");
  EXPECT_THAT(compared, AllOf(HasSubstr("hogwild"), HasSubstr("lbfgs")));
}

TEST_F(NetworkCommand, ResumesFromItsLastEpochAfterARestart) {
  const auto start = [&] {
    auto server = std::make_unique<Process>(
        fmt::format("exec '{}' --listen 127.0.0.1:0 --store store --drain 1", NADIR_SERVER_PROGRAM),
        root_);
    server_ = server->Await(R"(listening on ([0-9.]+:[0-9]+)\s)");
    return server;
  };
  WriteNoisy(2000, 10);
  std::unique_ptr<Process> server = start();
  const std::string job =
      Lines(Output("submit network noisy.csv --target y --epochs 1000000 --batch 8")).at(0);
  const int seen = std::stoi(Start("watch --json " + job)->Await(R"(epoch ([0-9]{3,})/)"));
  server->Signal(SIGTERM);
  server->Finish();

  server = start();
  const std::string sequence =
      Start("watch --json --from 2 " + job)->Await(R"("sequence":([0-9]+),"state":"queued")");
  const std::string next =
      Start(fmt::format("watch --json --from {} {}", sequence, job))->Await(R"(epoch ([0-9]+)/)");
  EXPECT_GT(std::stoi(next), seen);
  Output("cancel " + job);
  EXPECT_GT(JsonOf("wait " + job, 3)["iterations"], seen);
}

}  // namespace
}  // namespace nadir::testing
