// From a dataset's columns to a response, weights and features.
#include "core/api/inspect.h"
#include "tests/core/encoding/tables.h"

namespace nadir::tables {
namespace {

TEST(Response, IsNeverGuessed) {
  const Dataset table = Table("age,dose|1,2|3,4");
  EXPECT_TRUE(Refused(Observed({"lasso"}, table), {"--target", "age, dose"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso", {.target = "Dose"}), table), {"mean 'dose'"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso", {.target = "dose", .ignore = {"age"}}), table),
                      {"no column is left"}));
}

TEST(Response, MustSuitTheProblem) {
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso"), Table("x,y|1,2|2,no")), {"row 2", "logistic"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("poisson"), Table("x,y|1,2|2,-1")), {"row 2", "negative"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("logistic"), Table("x,y|1,a|2,a")), {"a (2 rows)"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("logistic"), Table("x,y|1,a|2,b|3,c")), {"multinomial"}));
  EXPECT_TRUE(
      Refused(Observed(SpecFor("multinomial"), Table("x,y|1,.1|2,.2|3,.3")), {"continuous"}));
}

TEST(Labels, GiveTheSameClassesInAnySpelling) {
  for (const Words& labels :
       std::vector<Words>{{"0", "1"}, {"1", "2"}, {"-1", "1"}, {"9", "10"}, {"no", "yes"}}) {
    const Dataset table = Table("x,y|1," + labels[1] + "|2," + labels[0] + "|3," + labels[1]);
    const Observations seen = Observed(SpecFor("logistic"), table).value();
    EXPECT_EQ(seen.labels, labels);
    EXPECT_EQ(seen.response, (Numbers{1, 0, 1}));
    EXPECT_EQ(Observed(SpecFor("logistic", {.positive = labels[0]}), table)->response,
              (Numbers{0, 1, 0}));
    EXPECT_TRUE(Refused(Observed(SpecFor("logistic", {.positive = "z"}), table), {"no label 'z'"}));
  }
}

TEST(Weights, MultiplyByClass) {
  const Dataset table = Table("x,w,y|1,1,a|2,2,a|3,1,b");
  const auto weights = [&](const Words& by_class) {
    return Observed(SpecFor("logistic", {.weights = "w", .class_weight = by_class}), table);
  };
  EXPECT_EQ(weights({"b=5"})->weights, (Numbers{1, 2, 5}));
  EXPECT_TRUE(Close(weights({"balanced"})->weights, {2.0 / 3, 4.0 / 3, 2}));
  EXPECT_TRUE(Refused(weights({"c=5"}), {"class_weight", "no label 'c'"}));
  EXPECT_TRUE(Refused(weights({"b=-1"}), {"LABEL=W"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso", {.weights = "w"}), Table("x,w,y|1,1,1|2,-1,2")),
                      {"row 2", "negative"}));
}

TEST(Weights, OfZeroDeleteARowWithItsClassLevelsAndFaults) {
  const Dataset table = Table("x,c,w,y|1,p,1,a|<2,gone,0,b|2,q,1,c|,,0,|3,p,1,c");
  const EncodedData encoded = Encoded(SpecFor("logistic", {.weights = "w"}), table);
  EXPECT_EQ(encoded.encoding.labels, (Words{"a", "c"}));
  EXPECT_EQ(encoded.encoding.FeatureNames(), (Words{"x", "c=p", "c=q"}));
  EXPECT_EQ(RowsOf(encoded.features)[3], (Numbers{0, 0, 0}));
  const Spec by_class = SpecFor("logistic", {.class_weight = {"b=0"}});
  EXPECT_EQ(Observed(by_class, Table("x,y|1,a|2,b|3,c"))->labels, (Words{"a", "c"}));
}

TEST(Weights, OfTwoEqualARepeatedRowInAnyOrder) {
  const Encoding weighted = Encoded(SpecFor("lasso", {.weights = "w", .missing = "impute"}),
                                    Table("x,c,w,y|1,q,2,0|4,p,1,0|,q,1,0"))
                                .encoding;
  const Encoding repeated =
      Encoded(SpecFor("lasso", {.missing = "impute"}), Table("x,c,y|4,p,0|,q,0|1,q,0|1,q,0"))
          .encoding;
  for (const Encoding& encoding : {weighted, repeated}) {
    EXPECT_EQ(encoding.columns[0].means, (Numbers{2}));
    EXPECT_EQ(encoding.columns[1].means, (Numbers{0.25, 0.75}));
  }
}

TEST(TextColumns, BecomeIndicatorsInSortedOrder) {
  const Dataset table = Table("c,x,y|red,5,0|blue,6,0|red,7,0|green,8,0");
  const EncodedData all = Encoded(SpecFor("lasso"), table);
  EXPECT_EQ(all.encoding.FeatureNames(), (Words{"c=blue", "c=green", "c=red", "x"}));
  EXPECT_EQ(RowsOf(all.features), (Rows{{0, 0, 1, 5}, {1, 0, 0, 6}, {0, 0, 1, 7}, {0, 1, 0, 8}}));
  const EncodedData dropped = Encoded(SpecFor("least-squares"), table, true);
  EXPECT_EQ(RowsOf(dropped.features), (Rows{{0, 1, 5}, {0, 0, 6}, {0, 1, 7}, {1, 0, 8}}));

  Spec spec = SpecFor("lasso");
  spec.linear.unpenalized = {"c"};
  const EncodedData free = Encoded(spec, table);
  EXPECT_EQ(free.encoding.FeatureNames(), (Words{"c=green", "c=red", "x"}));
  EXPECT_EQ(free.unpenalized, (std::vector<int64_t>{0, 1}));
}

TEST(TextColumns, IncludeCodesOnRequest) {
  EXPECT_EQ(Encoded(SpecFor("lasso", {.categorical = {"c"}}), Table("c,y|10,0|9,0|10,0"))
                .encoding.FeatureNames(),
            (Words{"c=9", "c=10"}));
  const Spec spec = SpecFor("lasso", {.target = "V1", .categorical = {"V3"}});
  for (const bool column_major : {false, true}) {
    EXPECT_EQ(RowsOf(Encoded(spec, Dense({{1, 2, 7}, {3, 4, 5}}, column_major)).features),
              (Rows{{2, 0, 1}, {4, 1, 0}}));
  }
}

TEST(TextColumns, AreNotMadeOfReadingsOrIds) {
  Dataset readings = Table("x,y|1.5,0|<0.5,0|2.5,0");
  readings.lines = readings.Own<int64_t>({2, 4, 5});
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso"), readings),
                      {"line 4", "column 'x'", "'<0.5'", "--categorical x"}));
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso"), Table("n,y|ann,0|bo,0|cy,0")), {"--ignore n"}));
  const Dataset numbered = Table("n,y|1,0|2,0|3,0|4,0|5,0|6,0|7,0|8,0");
  EXPECT_TRUE(Mentions(Observed(SpecFor("lasso"), numbered)->notes, {"'n' looks like an id"}));
  Words names(30);
  for (size_t row = 0; row < names.size(); ++row) names[row] = "n" + std::to_string(row % 29);
  const Dataset namesakes = WithNumbers(WithWords({}, "n", names), "y", Numbers(30));
  EXPECT_TRUE(Mentions(Observed(SpecFor("lasso"), namesakes)->notes, {"'n' looks like an id"}));
  EXPECT_TRUE(Mentions({Inspect(namesakes)[0].remark}, {"'n' looks like an id"}));
}

TEST(TextColumns, WithManyLevelsGetANote) {
  Words dates(60);
  for (size_t row = 0; row < dates.size(); ++row) dates[row] = "May " + std::to_string(row / 2);
  const Dataset visits = WithNumbers(WithWords({}, "d", dates), "y", Numbers(60));
  EXPECT_TRUE(Mentions(Observed(SpecFor("lasso"), visits)->notes, {"'d' has 30 levels in 60"}));
  EXPECT_TRUE(Mentions({Inspect(visits)[0].remark}, {"'d' has 30 levels in 60"}));
  EXPECT_EQ(Observed(SpecFor("lasso", {.categorical = {"d"}}), visits)->notes, Words());
}

TEST(Inspect, AdvisesOnlyOnPossibleFeatures) {
  const Dataset people = WithNumbers(
      WithWords(Genotypes({{0, 1, 2}}, {"rs1"}, {"A/G"}), "IID", {"a", "b", "c"}), "y", {1, 1, 1});
  for (const ColumnProfile& profile : Inspect(people)) EXPECT_EQ(profile.remark, "");
  Dataset table = Table("x,y|1,a|2,b|4,c");
  table.response = "y";
  EXPECT_EQ(Inspect(table)[1].remark, "");
}

TEST(MissingCells, FollowTheRuleInEveryLayout) {
  const Rows rows = {{1, 0}, {kNone, 2}, {0, 4}, {5, 0}};
  for (const Dataset& features :
       {Table("a,b|1,0|,2|0,4|5,0"), Dense(rows), Dense(rows, true), Sparse(rows)}) {
    const Dataset dataset = WithNumbers(features, "y", {1, 2, 3, 4});
    EXPECT_TRUE(Refused(Observed(SpecFor("lasso"), dataset), {"row 2", "--missing drop|impute"}));
    const Observations dropped = Observed(SpecFor("lasso", {.missing = "drop"}), dataset).value();
    EXPECT_EQ(dropped.weights, (Numbers{1, 0, 1, 1}));
    EXPECT_TRUE(Mentions(dropped.notes, {"dropped 1 of 4 rows"}));
    EXPECT_EQ(RowsOf(Encoded(SpecFor("lasso", {.missing = "impute"}), dataset).features),
              (Rows{{1, 0}, {2, 2}, {0, 4}, {5, 0}}));
  }
}

TEST(MissingCells, LeaveAConstantColumnExactlyConstant) {
  const Rows rows = {{0.1}, {0.1}, {kNone}, {0.1}};
  for (const Dataset& features : {Table("a|0.1|0.1||0.1"), Dense(rows), Sparse(rows)}) {
    const Dataset dataset =
        WithNumbers(WithNumbers(features, "y", {1, 2, 3, 4}), "w", {0.3, 0.7, 1.1, 1.9});
    const Spec spec = SpecFor("lasso", {.weights = "w", .missing = "impute"});
    EXPECT_EQ(RowsOf(Encoded(spec, dataset).features), Rows(4, {0.1}));
  }
}

TEST(MissingCells, AreNotImputedWhereThatWouldInventData) {
  const Spec spec = SpecFor("lasso", {.missing = "impute"});
  EXPECT_EQ(Observed(spec, Table("x,y|1,1|2,|3,3"))->weights, (Numbers{1, 0, 1}));
  EXPECT_TRUE(Refused(Observed(spec, Table("x,z,y|1,,1|2,,2")), {"every row", "--ignore z"}));
  EXPECT_TRUE(Refused(Observed(spec, WithNumbers(Table("y|1|2"), "x", {1, kEndless})),
                      {"row 2", "infinite"}));
}

TEST(Encode, LearnsNothingFromRowsHeldOut) {
  const Spec spec = SpecFor("lasso", {.missing = "impute"});
  const Dataset table = Table("x,c,y|1,a,0|3,b,0|,b,0|2,b,0|100,new,0");
  const Numbers training = {1, 1, 1, 1, 0};
  const EncodedData encoded =
      Encode(spec, table, *Observed(spec, table), training, false, MatrixCheck::kScan).value();
  EXPECT_EQ(RowsOf(encoded.features),
            (Rows{{1, 1, 0}, {3, 0, 1}, {2, 0, 1}, {2, 0, 1}, {100, 0.25, 0.75}}));
}

TEST(Encode, CopiesNoNumbersAndStoresOneEntryForACellOfText) {
  const Dataset numbers = Table("x,y|1,2|3,4");
  EXPECT_EQ(std::get<ColumnList>(Encoded(SpecFor("lasso"), numbers).features.matrix).columns[0],
            std::get<0>(std::get<Values>(numbers.columns[0].cells)).data());

  Words towns(20'000);
  for (size_t row = 0; row < towns.size(); ++row) towns[row] = "t" + std::to_string(row / 2);
  const Dataset table = WithNumbers(WithWords({}, "town", towns), "y", Numbers(towns.size()));
  const Features features = Encoded(SpecFor("lasso"), table).features;
  EXPECT_EQ(features.columns, 10'000);
  EXPECT_EQ(std::get<SparseMatrix>(features.matrix).indices.size(), towns.size());
}

TEST(Encode, LeavesOutIgnoredColumnsOfAMatrix) {
  const Dataset sparse = WithNumbers(Sparse({{1, 2, 3}, {4, 5, 0}}), "y", {1, 2});
  EXPECT_EQ(RowsOf(Encoded(SpecFor("lasso", {.ignore = {"2"}}), sparse).features),
            (Rows{{1, 0, 3}, {4, 0, 0}}));
  const Dataset genotypes =
      WithNumbers(Genotypes({{0, 1}, {2, 1}}, {"rs1", "rs2"}, {"A/G", "C/T"}), "y", {1, 2});
  const EncodedData encoded = Encoded(SpecFor("lasso", {.ignore = {"rs1"}}), genotypes);
  EXPECT_EQ(encoded.encoding.FeatureNames(), (Words{"rs2"}));
  EXPECT_EQ(std::get<GenotypeMatrix>(encoded.features.matrix).calls[0], 0b1000);
}

TEST(Encode, RefusesASparseWidthThatTheEntriesDoNotJustify) {
  Dataset dataset = WithNumbers(Sparse({{1}, {2}}), "y", {1, 2});
  std::get<SparseMatrix>(dataset.matrix).columns = 2'000'000'000;
  EXPECT_TRUE(Refused(Observed(SpecFor("lasso"), dataset), {"2000000000", "limit"}));
}

TEST(Inspect, ProfilesEachColumn) {
  const std::vector<ColumnProfile> profiles =
      Inspect(Table("x,c,k,n,r,e|1,b,5,p,1,|,a,5,q,<2,|2,b,5,r,3,|6,,5,s,4,"));
  EXPECT_FALSE(profiles[0].is_text);
  EXPECT_EQ((Numbers{profiles[0].minimum, profiles[0].mean, profiles[0].maximum}),
            (Numbers{1, 3, 6}));
  EXPECT_EQ(profiles[1].levels, (Words{"a", "b"}));
  for (const int k : {0, 1}) {
    EXPECT_EQ(profiles[k].missing, 1);
    EXPECT_EQ(profiles[k].remark, "");
  }
  EXPECT_TRUE(Mentions({profiles[2].remark}, {"constant"}));
  EXPECT_TRUE(Mentions({profiles[3].remark}, {"like an id", "--ignore n"}));
  EXPECT_TRUE(Mentions({profiles[4].remark}, {"row 2", "'<2'"}));
  EXPECT_TRUE(Mentions({profiles[5].remark}, {"missing in every row"}));

  const Numbers scattered = {3, 90, 14, 700, 5, 61, 8, 2};
  EXPECT_TRUE(Mentions({Inspect(WithNumbers({}, "PatientID", scattered))[0].remark}, {"an id"}));
  EXPECT_EQ(Inspect(WithNumbers({}, "lipid", scattered))[0].remark, "");
}

}  // namespace
}  // namespace nadir::tables
