// From rows to learned features to an SVM, and the pictures on the way.
#include <fmt/format.h>

#include <cstring>
#include <random>

#include "tests/client/cli/fixture.h"
#include "tests/plot/reader/picture.h"

namespace nadir::testing {
namespace {

using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class LearnedFeatures : public CommandTest {
 protected:
  // Images of 5 x 5 with a bar. No linear rule tells the upright bars from the level ones.
  LearnedFeatures() {
    std::mt19937 random(1);
    std::string table = "id,kind";
    std::string pixels;
    std::string labels;
    for (int j = 0; j < 25; ++j) table += fmt::format(",p{}", j);
    for (int i = 0; i < 200; ++i) {
      std::vector<double> row(25);
      for (int j = 0; j < 25; ++j)
        row[j] = ((i % 2 == 0 ? j % 5 : j / 5) == i / 2 % 5 ? 1 : 0) + random() % 100 / 1000.0;
      table += fmt::format("\nr{},{},{}", i, i % 2 == 0 ? "upright" : "on its side",
                           fmt::join(row, ","));
      pixels += fmt::format("{}\n", fmt::join(row, ","));
      labels += fmt::format("{}\n", i % 2);
    }
    Write("bars.csv", table + '\n');
    Write("pixels.csv", pixels);
    Write("labels.csv", labels);
  }

  std::vector<std::string> Header(const std::string& arguments) const {
    return SplitCsv(Output("transform m.nadir " + arguments))[0];
  }
};

TEST_F(LearnedFeatures, ANetworksLastLayerLetsALinearSvmSeparateWhatItCouldNot) {
  const auto accuracy = [&](const std::string& input) {
    return ScoreOf(JsonOf("solve svm " + input + " --target kind --json -o s.nadir"), "training",
                   "accuracy");
  };
  const Ended solve = Nadir(
      "solve network bars.csv --target kind --ignore id --hidden 32,8 "
      "--epochs 30 -o m.nadir");
  EXPECT_THAT(solve.err, ContainsRegex("loss [0-9.e-]+  validation log-loss [0-9]"));
  Output("transform m.nadir bars.csv -o features.csv");
  EXPECT_THAT(Read("features.csv"), StartsWith("h1,h2,h3,h4,h5,h6,h7,h8,kind\n"));
  EXPECT_EQ(accuracy("features.csv"), 1);
  EXPECT_LT(accuracy("bars.csv --ignore id"), 0.8);
  EXPECT_THAT(Refusal("transform m.nadir bars.csv -o features.svm"), HasSubstr("'on its side'"));
  EXPECT_THAT(Refusal("plot m.nadir bars.csv -o m.svg"), HasSubstr("take an INPUT"));
}

TEST_F(LearnedFeatures, OfSeveralIgnoredColumnsOnlyANamedOneIsKept) {
  Output("solve autoencoder bars.csv --ignore id,kind --hidden 8,2 --epochs 1 -o m.nadir");
  EXPECT_THAT(Header("bars.csv"), ElementsAre("z1", "z2"));
  EXPECT_THAT(Header("bars.csv --target kind"), ElementsAre("z1", "z2", "kind"));
  EXPECT_THAT(Refusal("transform m.nadir bars.csv --target kin"), HasSubstr("did you mean 'kind'"));
  Shell("cut -d, -f2- bars.csv > kinds.csv");
  Output("solve autoencoder kinds.csv --ignore kind --hidden 8,2 --epochs 1 -o m.nadir");
  EXPECT_THAT(Header("kinds.csv"), ElementsAre("z1", "z2", "kind"));
}

TEST_F(LearnedFeatures, EveryFormatHoldsTheSameCodes) {
  Output("solve autoencoder pixels.csv --hidden 16,3 --epochs 5 -o m.nadir");
  const std::string transform = "transform m.nadir pixels.csv --y labels.csv";
  const Rows rows = SplitCsv(Output(transform));
  EXPECT_THAT(rows[0], ElementsAre("z1", "z2", "z3", "y"));
  Output(transform + " -o z.svm");
  const std::vector<std::string>& last = rows.back();
  EXPECT_EQ(Lines(Read("z.svm")).back(),
            fmt::format("1 1:{} 2:{} 3:{}", last[0], last[1], last[2]));
  Output(transform + " -o z.npy");
  const std::string npy = Read("z.npy");
  EXPECT_THAT(npy, HasSubstr("'<f4', 'fortran_order': False, 'shape': (200, 3)"));
  float value = 0;
  std::memcpy(&value, &npy[npy.size() - 8], 4);
  EXPECT_EQ(value, std::stof(last[1]));
  const double objective = JsonOf("solve svm z.svm --json -o s.nadir")["objective"];
  EXPECT_NEAR(JsonOf("solve svm z.npy --y labels.csv --json -o s.nadir")["objective"], objective,
              1e-3 * objective);
}

TEST_F(LearnedFeatures, AnAutoencoderDrawsItsCurvesWeightsAndReconstructions) {
  Output("solve autoencoder pixels.csv --hidden 16,3 --epochs 3 --pretrain rbm -o m.nadir");
  const auto texts = [&](const std::string& flags) {
    return plot::Picture(Output("plot m.nadir -o - " + flags)).Texts();
  };
  EXPECT_THAT(texts(""), Contains("Validation mse"));
  EXPECT_THAT(texts("--kind weights"), Contains(StartsWith("Red is positive")));
  EXPECT_THAT(texts("pixels.csv"), Contains(StartsWith("Each original is above")));
  EXPECT_THAT(texts("pixels.csv --shape 1,25"), Contains("line 12"));
  EXPECT_THAT(Refusal("plot m.nadir pixels.csv --shape 5,6 -o m.svg"), HasSubstr("25 features"));
  EXPECT_THAT(Refusal("plot m.nadir --shape 5,5 -o m.svg"), HasSubstr("goes with --kind"));
  EXPECT_THAT(Refusal("plot m.nadir --kind reconstructions -o m.svg"), HasSubstr("holds no rows"));
}

}  // namespace
}  // namespace nadir::testing
