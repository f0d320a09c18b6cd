// Learning from one batch of rows after another.
#include <cmath>

#include "core/api/verify.h"
#include "tests/core/solver/samples.h"

namespace nadir::samples {
namespace {

using Words = std::vector<std::string>;

Spec Online(Spec spec, std::string algorithm = "sgd") {
  spec.solver = {.algorithm = std::move(algorithm)};
  spec.method = {.epochs = 1, .order = "cyclic"};
  return spec;
}

Sample Slice(const Sample& sample, int64_t begin, int64_t end) {
  return {{sample.x.begin() + begin, sample.x.begin() + end},
          {sample.y.begin() + begin, sample.y.begin() + end},
          {sample.weights.begin() + begin, sample.weights.begin() + end}};
}

Model After(const Model& earlier, const Spec& spec, const Dataset& batch) {
  return Solved(spec, batch, {.warm_start = &earlier});
}

Numbers Parameters(const Model& model) {
  Numbers all = Coefficients(model);
  all.insert(all.end(), model.MainFit().intercept.begin(), model.MainFit().intercept.end());
  return all;
}

// Rows in batches that end at `ends`.
Model Streamed(const Spec& spec, const Sample& sample, const std::vector<int64_t>& ends,
               Layout layout = Layout::kRows) {
  Model model = Solved(spec, Slice(sample, 0, ends[0]), layout);
  for (size_t b = 1; b < ends.size(); ++b) {
    model = After(model, spec, AsDataset(Slice(sample, ends[b - 1], ends[b]), layout));
    EXPECT_EQ(Name(model.summary.status), "finished");
  }
  return model;
}

void AddText(Dataset& dataset, std::string name, const Words& cells) {
  Words levels;
  std::vector<int32_t> codes;
  for (const std::string& cell : cells) {
    if (std::ranges::count(levels, cell) == 0) levels.push_back(cell);
    codes.push_back(static_cast<int32_t>(std::ranges::find(levels, cell) - levels.begin()));
  }
  dataset.columns.push_back({std::move(name), Text{dataset.Own(codes), dataset.Own(levels)}});
}

Dataset Table(const Numbers& size, const Words& color, const Words& kind) {
  Dataset dataset{.rows = std::ssize(size)};
  dataset.columns.push_back({"size", dataset.Own(size)});
  AddText(dataset, "color", color);
  AddText(dataset, "y", kind);
  return dataset;
}

class OnlineTable : public testing::Test {
 protected:
  const Spec spec_ = Online({.problem = "logistic", .data = {.target = "y", .missing = "impute"}});
  const Model first_ =
      Solved(spec_, Table({1, 2, 3, 4, 5, 6}, {"red", "green", "tan", "tan", "red", "green"},
                          {"no", "no", "yes", "no", "yes", "yes"}));

  std::string Refusal(const Dataset& batch) const {
    return std::string(Validate(spec_, batch, &first_).message());
  }
};

// Batches of one row lack classes, and are fitted perfectly by many models.
TEST(Online, HowTheRowsAreCutMakesNoDifference) {
  for (const std::string problem :
       {"least-squares", "logistic", "multinomial", "poisson", "huber", "lad"}) {
    Sample sample = Draw(problem, {.rows = 200});
    for (int64_t i = 0; i < sample.rows(); ++i)
      sample.weights[i] = i < 100 ? 1 : 0.25 * static_cast<double>(1 + i % 5);
    for (const LinearOptions& linear :
         {LinearOptions{},
          LinearOptions{.penalty = "elastic-net", .lambda = {0.01}, .no_intercept = true}}) {
      const Spec spec = Online(SpecFor(problem, linear));
      EXPECT_TRUE(Near(Parameters(Streamed(spec, sample, {50, 51, 53, 120, 199, 200})),
                       Parameters(Streamed(spec, sample, {50, 200})), 1e-9))
          << problem;
    }
  }
}

TEST(Online, ARepeatedBatchMatchesOneRunOverBothCopies) {
  const Sample once = Draw("logistic", {.rows = 64});
  Sample twice = once;
  for (int64_t i = 0; i < once.rows(); ++i) {
    twice.x.push_back(once.x[i]);
    twice.y.push_back(once.y[i]);
    twice.weights.push_back(1);
  }
  for (const std::string name : {"sgd", "adam", "hogwild", "dual-averaging"}) {
    const Spec spec = Online(SpecFor("logistic", {.penalty = "l1", .lambda = {0.01}}), name);
    EXPECT_TRUE(
        Near(Parameters(Streamed(spec, twice, {64, 128})), Parameters(Solved(spec, twice)), 1e-9))
        << name;
  }
}

TEST(Online, SparseBatchesComeNearOneRun) {
  const Sample sample = Draw("ridge", {.rows = 4000, .columns = 20, .density = 0.2, .noise = 0.3});
  for (const std::string name : {"sgd", "adam", "dual-averaging"}) {
    const Spec spec = Online(SpecFor("ridge", {.lambda = {0.05}}), name);
    const Model model = Streamed(spec, sample, {500, 501, 510, 2000, 4000}, Layout::kSparse);
    EXPECT_TRUE(Near(Parameters(model), Parameters(Solved(spec, sample, Layout::kSparse)), 0.03))
        << name;
  }
}

TEST(Online, SparseBatchesMayBeNarrowerOrWider) {
  const Sample sample = Draw("ridge", {.rows = 300, .columns = 12, .density = 0.2});
  const Spec spec = Online(SpecFor("ridge", {.lambda = {1e-6}, .no_intercept = true}));
  const auto batch = [&](int64_t begin, int64_t width) {
    Sample part = Slice(sample, begin, begin + 100);
    for (Numbers& row : part.x) row.resize(width);
    return AsDataset(part, Layout::kSparse);
  };
  const Model first = Solved(spec, batch(0, 8));
  const Model narrower = After(first, spec, batch(100, 4));
  ASSERT_EQ(narrower.encoding.features, 8);
  EXPECT_GT(Coefficients(narrower)[7] / Coefficients(first)[7], 0.2);
  EXPECT_NE(Coefficients(After(narrower, spec, batch(200, 12))).at(11), 0);
}

TEST(Online, ANewBatchInheritsLambdaAndGetsOnePass) {
  const Sample sample = Draw("lasso", {.rows = 200});
  const Dataset old_rows = AsDataset(Slice(sample, 0, 100));
  const Model first = Solved(Online(SpecFor("lasso", {.lambda = {0.1}})), old_rows);
  Spec bare = Online(SpecFor("lasso"));
  bare.method = {};
  const Model next = After(first, bare, AsDataset(Slice(sample, 100, 200)));
  EXPECT_EQ(next.MainFit().lambda, 0.1);
  EXPECT_EQ(next.summary.iterations, 1);
  EXPECT_TRUE(HasNote(next, "this batch of 100 rows alone"));
  EXPECT_FALSE(Verify(next, old_rows)->holds);
  EXPECT_GT(After(first, bare, old_rows).summary.iterations, 1);
}

TEST(Online, ADamagedStateIsDoneWithout) {
  const Sample sample = Draw("ridge", {.rows = 200});
  const Spec spec = Online(SpecFor("ridge", {.lambda = {0.1}}), "adam");
  const Model first = Solved(spec, Slice(sample, 0, 100));
  for (const auto& [name, values] : first.state) {
    for (const Numbers& damage :
         {Numbers(), Numbers(values.size(), NAN), Numbers(values.size(), -1)}) {
      Model damaged = first;
      damaged.state[name] = damage;
      EXPECT_TRUE(
          std::isfinite(After(damaged, spec, AsDataset(Slice(sample, 100, 200))).summary.objective))
          << name;
    }
  }
}

TEST_F(OnlineTable, OneRowKeepsTheLevelsClassesAndMeans) {
  const Model next = After(first_, spec_, Table({NAN}, {"tan"}, {"yes"}));
  EXPECT_EQ(next.encoding.FeatureNames(), (Words{"size", "color=red", "color=tan"}));
  EXPECT_EQ(next.encoding.labels, (Words{"no", "yes"}));
  EXPECT_EQ(next.encoding.columns[0].means, Numbers{3.5});
  EXPECT_GT(Coefficients(next)[2], Coefficients(first_)[2]);
}

TEST_F(OnlineTable, ANewLevelJoinsWithoutMovingTheBaseline) {
  const Model next = After(first_, spec_, Table({3, 3}, {"blue", "blue"}, {"yes", "yes"}));
  EXPECT_EQ(next.encoding.FeatureNames(), (Words{"size", "color=red", "color=tan", "color=blue"}));
  EXPECT_GT(Coefficients(next)[3], 0);
}

TEST_F(OnlineTable, OtherClassesAndColumnsAreRefused) {
  EXPECT_NE(Refusal(Table({1}, {"red"}, {"maybe"})).find("no class 'maybe'"), std::string::npos);
  Dataset batch = Table({1}, {"red"}, {"no"});
  AddText(batch, "id", {"a"});
  EXPECT_NE(Refusal(batch).find("--ignore id"), std::string::npos);
  batch.columns.erase(batch.columns.begin());
  EXPECT_NE(Refusal(batch).find("column 'size', which this batch lacks"), std::string::npos);
  AddText(batch, "size", {"big"});
  EXPECT_NE(Refusal(batch).find("'big' is not a number"), std::string::npos);
}

}  // namespace
}  // namespace nadir::samples
