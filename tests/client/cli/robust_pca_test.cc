// `robust-pca` as its users meet it.
#include <fmt/format.h>

#include <random>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

using Split = CommandTest;

TEST_F(Split, TheReportNamesTheOutlierAndSuggestsDeltaForDenseNoise) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> noise(-0.1, 0.1);
  std::string table = "time";
  for (int j = 0; j < 30; ++j) table += fmt::format(",s{}", j);
  for (int i = 0; i < 40; ++i) {
    table += fmt::format("\nt{}", i);
    for (int j = 0; j < 30; ++j)
      table += fmt::format(",{}", (i == 6 && j == 2 ? 105 : 5) + noise(random));
  }
  Write("sensors.csv", table + '\n');
  const std::string solve = "solve robust-pca sensors.csv --ignore time -o m.nadir";
  EXPECT_THAT(Output(solve), AllOf(ContainsRegex(" 7  s2 "), HasSubstr("dense noise")));
  EXPECT_THAT(Output(solve + " --delta 1"), AllOf(HasSubstr("rank 1\n"), HasSubstr(" 1 outlier,"),
                                                  Not(HasSubstr("dense noise"))));
  Output("verify m.nadir sensors.csv");
}

}  // namespace
}  // namespace nadir::testing
