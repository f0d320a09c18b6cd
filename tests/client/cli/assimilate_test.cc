// `assimilate` through the command, and the files that its options name.
#include <fmt/format.h>

#include "tests/client/cli/fixture.h"
#include "tests/plot/reader/picture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// The step turns (a, b, c) into (b, c, a). So the observation is of b, whose prior is 2: at equal
// sigmas the analysis is 3, and the objective 1.
class Assimilate : public CommandTest {
 protected:
  static constexpr const char* kSolve =
      "solve assimilate seen.csv --model linear --step-matrix turn.mtx --background ";

  Assimilate() {
    Write("seen.csv", "Step,Index,Value\n1,0,4\n");
    Write("prior.csv", "1.5\n2\n3\n");
    Write("turn.mtx",
          "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 1\n2 3 1\n3 1 1\n");
  }
};

TEST_F(Assimilate, ReadsABackgroundHoweverItIsSaved) {
  for (const char* text :
       {"1.5\n2\n3\n", "x\r\n1.5\r\n2\r\n3\r\n", "1.5,2,3\n", "a;b;c\n1,5;2;3\n",
        ",0\n0,1.5\n1,2\n2,3\n", "%%MatrixMarket matrix array real general\n3 1\n1.5\n2\n3\n"}) {
    Write("prior.txt", text);
    EXPECT_NEAR(JsonOf(std::string(kSolve) + "prior.txt").at("objective"), 1, 1e-12) << text;
  }
}

TEST_F(Assimilate, RefusesABackgroundThatHasLostARow) {
  for (const auto& [text, words] : {std::pair{"1.5\n\n2\n3\n", "line 2 has no number"},
                                    {"x\n1.5\n2\n\n3\n", "line 4 has no number"},
                                    {"#DIV/0!\n1.5\n2\n3\n", "#DIV/0!"},
                                    {"0.5,oops,2.5\n1.5,2,3\n", "oops"}}) {
    Write("prior.txt", text);
    EXPECT_THAT(Refusal(std::string(kSolve) + "prior.txt"), HasSubstr(words));
  }
}

TEST_F(Assimilate, TheModelStandsAlone) {
  EXPECT_THAT(Output(fmt::format("{}{} -o m.nadir", kSolve, (folder_ / "prior.csv").string())),
              AllOf(HasSubstr("optimal"), HasSubstr("rms misfit")));
  EXPECT_THAT(Read("m.nadir"), Not(HasSubstr(folder_.string())));
  Shell("rm prior.csv turn.mtx");
  Output("verify m.nadir seen.csv");
  EXPECT_THAT(Lines(Output("predict m.nadir --steps 1")),
              ElementsAre("prediction,step,index", "3,2,0", "1.5,2,1", "3,2,2"));
  Write("later.csv", "index,step,value\n1,2,2.5\n0,0,1.5\n");
  EXPECT_EQ(Output("predict m.nadir later.csv"), "prediction\n1.5\n1.5\n");
  EXPECT_EQ(ScoreOf(JsonOf("predict m.nadir later.csv --steps 3 --score"), "test", "rmse"), 1);
  Output("export m.nadir --to out --format csv");
  EXPECT_EQ(Read("out/state.csv"), "state\n1.5\n3\n3\n");
  EXPECT_EQ(Read("out/trajectory.csv"), "1.5,3,3\n3,3,1.5\n");
  EXPECT_THAT(plot::Picture(Output("plot m.nadir -o -")).Texts(),
              AllOf(Contains("prior"), Contains("analysis"), Contains("observations")));
}

TEST_F(Assimilate, DrawsFieldsOnAGrid) {
  Write("field.csv", "0.5,0,0\n0,1.5,0\n");
  Output(
      "solve assimilate seen.csv --model advection-diffusion --diffusion 1 --background "
      "field.csv --correlation-length 1 -o m.nadir");
  const plot::Picture picture(Output("plot m.nadir -o -"));
  EXPECT_THAT(picture.Texts(), AllOf(Contains("Prior, step 0"), Contains("Observations, step 1")));
  EXPECT_THAT(Output("export m.nadir --to out"), HasSubstr("2 x 2 x 3"));
}

TEST_F(Assimilate, RefusalsNameThePlaceAndTheRemedy) {
  const std::string solve = std::string(kSolve) + "prior.csv ";
  EXPECT_THAT(Refusal(solve + "-o prior.csv"), HasSubstr("prior.csv"));
  EXPECT_THAT(Refusal(solve + "--trace turn.mtx"), HasSubstr("turn.mtx"));
  EXPECT_EQ(Read("prior.csv"), "1.5\n2\n3\n");
  EXPECT_THAT(Refusal(solve + "--dt 1"), HasSubstr("--dt: goes with"));
  EXPECT_THAT(Refusal(solve + "--algorithm direct"), HasSubstr("auto, gradient"));
  EXPECT_THAT(Refusal(std::string(kSolve) + "none.csv"), HasSubstr("--background: none.csv"));
  Write("dirty.csv", "x\n1.5\n2.5\n#REF!\n");
  EXPECT_THAT(Refusal(std::string(kSolve) + "dirty.csv"), HasSubstr("line 4"));
  EXPECT_THAT(Refusal("solve assimilate seen.csv --model lorenz96"), HasSubstr("--background"));
  EXPECT_THAT(Refusal("solve assimilate seen.csv --model advection-diffusion --velocity 30,-10"),
              AllOf(HasSubstr("unstable"), HasSubstr("0.025")));
  for (const auto& [rows, words] : {std::pair{"1,3,4", "line 3, column 'index'"},
                                    {"0.5,0,4", "line 3, column 'step'"},
                                    {"1,0,", "--missing drop"}}) {
    Write("seen.csv", fmt::format("step,index,value\n1,0,4\n{}\n", rows));
    EXPECT_THAT(Refusal(solve), HasSubstr(words));
  }
  EXPECT_NEAR(JsonOf(solve + "--missing drop").at("objective"), 1, 1e-12);
}

TEST_F(Assimilate, AServerGetsTheNumbersAndNoPath) {
  Process server(
      fmt::format("exec '{}' --listen 127.0.0.1:0 --store store --workers 1", NADIR_SERVER_PROGRAM),
      root_);
  server_ = server.Await(R"(listening on ([0-9.]+:[0-9]+)\s)");
  EXPECT_NEAR(JsonOf(std::string(kSolve) + "prior.csv").at("objective"), 1, 1e-12);
  const std::string request = fmt::format(
      "assimilate dataset:{} --model linear",
      Lines(Output("data put seen.csv --background prior.csv --step-matrix turn.mtx")).at(0));
  EXPECT_THAT(Refusal("solve " + request + " --background prior.csv"), HasSubstr("data put"));
  Output("wait -o m.nadir " + Lines(Output("submit " + request)).at(0));
  Output("verify m.nadir seen.csv");
  EXPECT_THAT(Output("compare " + request), HasSubstr("gauss-newton"));
}

}  // namespace
}  // namespace nadir::testing
