// The commands that need no service: predict, show, export, verify and inspect.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pointwise;

class SavedModel : public CommandTest {
 protected:
  SavedModel() {
    Output(fmt::format("solve {} -o one.nadir", kLasso));
    Output("solve lasso design.csv --target y --lambda 2.5,0.5 --tol 1e-12 -o path.nadir");
    Write("new.csv", "c,extra,b,a\n1,x,0,4\n0,y,2,0\n");
  }

  std::vector<double> Predicted(const std::string& arguments) const {
    const Rows rows = SplitCsv(Output("predict " + arguments));
    EXPECT_EQ(rows.at(0).at(0), "prediction");
    std::vector<double> values;
    for (size_t i = 1; i < rows.size(); ++i) values.push_back(std::stod(rows[i][0]));
    return values;
  }
};

auto Near(const std::vector<double>& values) { return Pointwise(DoubleNear(1e-9), values); }

TEST_F(SavedModel, PredictMatchesColumnsByName) {
  EXPECT_THAT(Predicted("one.nadir new.csv"), Near({11, 7}));
  Write("narrow.csv", "a,c\n1,2\n");
  EXPECT_THAT(Refusal("predict one.nadir narrow.csv"), ContainsRegex("narrow.csv.*needs: b"));
  EXPECT_THAT(Refusal("predict one.nadir new.csv -o new.csv"), HasSubstr("new.csv"));
  EXPECT_THAT(Refusal("predict one.nadir new.csv -o one.nadir"), HasSubstr("one.nadir"));
}

TEST_F(SavedModel, NamesMatchInAnyLetterCaseUnlessThatIsAmbiguous) {
  Write("upper.csv", "C,B,A,Y\n1,0,4,11\n0,2,0,7\n");
  EXPECT_THAT(Predicted("one.nadir upper.csv"), Near({11, 7}));
  EXPECT_THAT(Output("solve lasso design.csv --target Y --ignore C --lambda 0.5 --test upper.csv"),
              HasSubstr("test"));
  Write("both.csv", "a,A,b,c\n4,9,0,1\n");
  EXPECT_THAT(Predicted("one.nadir both.csv"), Near({11}));
  Write("two.csv", "x,Dose,DOSE\n1,2,3\n2,1,5\n4,4,4\n");
  EXPECT_THAT(Refusal("solve lasso two.csv --target dose"), HasSubstr("no column 'dose'"));
}

TEST_F(SavedModel, AnUntunedPathNeedsALambda) {
  EXPECT_THAT(Refusal("predict path.nadir new.csv"),
              AllOf(HasSubstr("--lambda"), HasSubstr("--cv")));
  EXPECT_THAT(Predicted("path.nadir new.csv --lambda 0.5"), Near({11, 7}));
  EXPECT_THAT(Predicted("path.nadir new.csv --lambda 2.5"), Near({10.2, 10}));
  EXPECT_THAT(Output("show path.nadir --lambda 2.5"), ContainsRegex(R"(a +0.05\s+b +0\s)"));
}

TEST_F(SavedModel, ScoresStayOutOfTheRows) {
  const Ended ended = Nadir("predict one.nadir design.csv --score");
  EXPECT_EQ(ended.out, Output("predict one.nadir design.csv"));
  EXPECT_THAT(ended.err, ContainsRegex("test +0.90139"));
  const Json scores = JsonOf("predict one.nadir design.csv --score -o rows.csv");
  EXPECT_NEAR(ScoreOf(scores, "test", "rmse"), std::sqrt(0.8125), 1e-9);
  EXPECT_EQ(Read("rows.csv"), ended.out);
  EXPECT_THAT(Refusal("predict one.nadir new.csv --score"), HasSubstr("'y'"));
}

TEST_F(SavedModel, PredictExpectsAHeaderOfNumbersIfTheModelHadOne) {
  Write("spectra.csv", "400,410,y\n1,0,2\n0,1,3\n1,1,5\n2,1,7\n");
  Output("solve least-squares spectra.csv --target y -o m.nadir");
  Write("new.csv", "410,400\n2,10\n");
  const Rows rows = SplitCsv(Output("predict m.nadir new.csv"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_NEAR(std::stod(rows[1].at(0)), 26, 1e-6);
}

TEST_F(SavedModel, ExportKeepsAUsersOwnFeaturesFile) {
  Write("features.csv", "a,b\n1,2\n");
  EXPECT_THAT(Refusal("export path.nadir --to ."), HasSubstr("features.csv"));
  EXPECT_EQ(Read("features.csv"), "a,b\n1,2\n");
}

TEST_F(SavedModel, ExportWritesEachArray) {
  Output("export path.nadir --to arrays");
  const std::string npy = Read("arrays/coef.npy");
  EXPECT_THAT(npy, HasSubstr("'shape': (2, 3"));
  std::vector<double> coefficients(6);
  std::memcpy(coefficients.data(), npy.substr(npy.size() - 48).data(), 48);
  EXPECT_THAT(coefficients, Near({0.05, 0, 0, 0.25, -1.5, 0}));
  EXPECT_EQ(Read("arrays/features.csv"), "feature\na\nb\nc\n");

  Output("export path.nadir --to arrays --format csv");
  EXPECT_EQ(Read("arrays/lambda.csv"), "lambda\n2.5\n0.5\n");
  const Rows table = SplitCsv(Read("arrays/coef.csv"));
  EXPECT_THAT(table.at(0), ElementsAre("a", "b", "c"));
  EXPECT_NEAR(std::stod(table.at(2).at(1)), -1.5, 1e-9);
}

TEST_F(SavedModel, VerifyHoldsOnlyForTheTrainingData) {
  EXPECT_NEAR(JsonOf("verify one.nadir design.csv")["objective"], kLassoObjective, 1e-10);
  Write("other.csv", Read("design.csv") + "10,1,1,50\n");
  EXPECT_THAT(Output("verify one.nadir other.csv", 1), HasSubstr("does not hold"));
}

TEST_F(SavedModel, ADamagedFileIsNamed) {
  const std::string model = Read("one.nadir");
  Write("short.nadir", model.substr(0, model.size() - 9));
  for (const char* command : {"show short.nadir", "predict short.nadir new.csv",
                              "verify short.nadir design.csv", "export short.nadir --to arrays"}) {
    EXPECT_THAT(Refusal(command), HasSubstr("short.nadir"));
  }
}

using UsersText = CommandTest;

TEST_F(UsersText, LabelsAndCodesKeepTheirSpelling) {
  Write("train.csv", "ward,grade\n007,low\n007,low\nB,high\nB,high\nC,mid\nC,mid\n");
  Write("new.csv", "ward\n007\n");
  const std::string report =
      Output("solve multinomial train.csv --target grade --penalty l2 --lambda 0.1 -o m.nadir");
  EXPECT_THAT(report, AllOf(ContainsRegex("high +low +mid"), HasSubstr("ward=007")));
  const Rows rows = SplitCsv(Output("predict m.nadir new.csv"));
  EXPECT_THAT(rows.at(0),
              ElementsAre("prediction", "probability_high", "probability_low", "probability_mid"));
  EXPECT_EQ(rows.at(1).at(0), "low");
  Output("export m.nadir --to arrays --format csv");
  EXPECT_THAT(SplitCsv(Read("arrays/intercept.csv")).at(0), ElementsAre("high", "low", "mid"));
}

TEST_F(UsersText, NeverBecomesAnEscapeCodeOrAFormula) {
  Write("odd.csv",
        "=sum,b\x1b[2J,label\n1,1,=1+1\n2,0,=1+1\n4,1,=1+1\n"
        "3,0,z\x1b[2J\n5,1,z\x1b[2J\n6,0,z\x1b[2J\n");
  for (const char* command :
       {"solve logistic odd.csv --target label --penalty l2 --lambda 0.1 -o m.nadir",
        "solve logistic odd.csv", "inspect odd.csv", "inspect odd.csv --json",
        "show m.nadir --all --json", "predict m.nadir odd.csv --score"}) {
    const std::string shown = Start(command, Process::Output::kTerminal)->Finish().out;
    EXPECT_THAT(shown, AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1b[2J")))) << command;
  }
  EXPECT_EQ(SplitCsv(Output("predict m.nadir odd.csv")).at(1).at(0), "'=1+1");
  Output("export m.nadir --to arrays --format csv");
  EXPECT_EQ(SplitCsv(Read("arrays/coef.csv")).at(0).at(0), "'=sum");
}

using Inspect = CommandTest;

TEST_F(Inspect, ShowsTypesLevelsMissingCellsAndIds) {
  std::string csv = "patient,ward,dose\n";
  for (int i = 0; i < 40; ++i) {
    csv += fmt::format("P{},{},{}\n", i, i % 2 == 0 ? "east" : "west", i < 3 ? "" : "1.5");
  }
  Write("patients.csv", csv);
  EXPECT_THAT(Output("inspect patients.csv"),
              AllOf(HasSubstr("40 rows"), ContainsRegex("ward +text +0 +2 levels: 'east', 'west'"),
                    ContainsRegex("dose +number +3 +1.5"), ContainsRegex("--ignore '?patient")));
  EXPECT_EQ(JsonOf("inspect patients.csv")["columns"][2]["missing"], 3);
}

}  // namespace
}  // namespace nadir::testing
