// The translation of specs, the model file, and the rules of the wire.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "core/types/catalogue.h"
#include "proto/model_file.h"
#include "proto/translate.h"
#include "proto/wire.h"

namespace nadir {
namespace {

void Set(bool* value) { *value = true; }
void Set(std::optional<int64_t>* value) { *value = 0; }
void Set(std::optional<double>* value) { *value = 0; }
void Set(std::optional<std::string>* value) { *value = ""; }
void Set(std::vector<double>* values) { *values = {2, 1}; }
void Set(std::vector<std::string>* values) { *values = {"a", "é"}; }

TEST(Spec, EachOptionSurvivesAloneEvenAtZero) {
  for (const OptionInfo& option : Options()) {
    Spec spec;
    std::visit([](auto* slot) { Set(slot); }, option.slot(spec));
    Spec back = FromProto(ToProto(spec));
    std::visit([&](auto* slot) { EXPECT_EQ(*slot, *std::get<decltype(slot)>(option.slot(back))); },
               option.slot(spec));
    for (const OptionInfo& other : Options()) {
      EXPECT_EQ(other.IsSet(back), other.name == option.name) << option.name;
    }
  }
}

TEST(Spec, HasNoFieldThatTheCatalogueLacks) {
  size_t fields = 0;
  for (int k = 0; k < v1::Spec::descriptor()->field_count(); ++k) {
    const auto* group = v1::Spec::descriptor()->field(k)->message_type();
    if (group != nullptr) fields += group->field_count();
  }
  EXPECT_EQ(fields, Options().size());
}

// Has every part of a model. fixtures/v1.model holds it.
Model FullModel() {
  return {.job = "job",
          .spec = {.problem = "logistic", .linear = {.lambda = {0.5, 0.1}}},
          .summary = {"fista",
                      SolveStatus::kLimit,
                      0.3,
                      CertificateKind::kStationarity,
                      1e-3,
                      2e-9,
                      12,
                      0.25,
                      100,
                      {"a note"}},
          .encoding = {InputKind::kGenotypes,
                       2'000'000'000,
                       {{"site", {"a", "b"}, true, {0.4, 0.6}}},
                       0,
                       {"rs1"},
                       {"A/G"},
                       {1.5},
                       "y",
                       {"no", "yes"}},
          .path = {{0.5, 0.6, 1e-7, 3, {-1}},
                   {0.1,
                    0.3,
                    1e-3,
                    9,
                    {0.1 + 0.2},
                    {0, 5, 1'999'999'999},
                    {-0.0, std::numeric_limits<double>::denorm_min(), 1e308},
                    {0.25, -0.25}}},
          .chosen = 0,
          .cross_validation = CrossValidation{10, "auc", {0.5, 0.7}, {0.01, 0.02}, 1, 0},
          .scores = {{"training", "auc", 0.75}},
          .trace = {{1, 0.01, 0.7}, {2, 0.02, 0.6, 0.0}}};
}

TEST(ModelFile, Version1StillOpensWithEveryPart) {
  const absl::StatusOr<Model> model = ReadModelFile(NADIR_FIXTURES "/v1.model");
  ASSERT_TRUE(model.ok()) << model.status();
  EXPECT_EQ(SerializeModel(*model), SerializeModel(FullModel()));
  EXPECT_EQ(model->summary.status, SolveStatus::kLimit);
  EXPECT_EQ(model->summary.violation, 2e-9);
  EXPECT_EQ(model->encoding.kind, InputKind::kGenotypes);
  EXPECT_EQ(model->encoding.first_index, 0);
  EXPECT_EQ(model->chosen, 0);
  EXPECT_EQ(model->path[1].indices, FullModel().path[1].indices);
  EXPECT_EQ(model->path[1].values, FullModel().path[1].values);
  EXPECT_EQ(std::bit_cast<uint64_t>(model->path[1].values[0]), std::bit_cast<uint64_t>(-0.0));
  EXPECT_EQ(model->path[1].dual, FullModel().path[1].dual);
  EXPECT_EQ(model->trace[0].gap, std::nullopt);
  EXPECT_EQ(model->trace[1].gap, 0.0);
}

TEST(ModelFile, Version2StillOpensWithItsStateAndSettings) {
  const absl::StatusOr<Model> model = ReadModelFile(NADIR_FIXTURES "/v2.model");
  ASSERT_TRUE(model.ok()) << model.status();
  Model wanted = FullModel();
  wanted.spec.method = {.step_rule = "constant", .epochs = 3};
  wanted.state = {{"steps", {1200}}, {"empty", {}}, {"velocity", {0.5, -0.25}}};
  EXPECT_EQ(model->state, wanted.state);
  EXPECT_EQ(model->spec.method.epochs, 3);
  EXPECT_EQ(SerializeModel(*model), SerializeModel(wanted));
}

Model ModelWithArrays() {
  Model model = FullModel();
  model.spec.svm = {.c = {0.5, 2}, .kernel = "rbf"};
  model.annex = {.arrays = {{"rows", Tensor::Of<float>({1, 2, 3, 4, 5, 6.5}, {2, 3})},
                            {"none", Tensor::Of<double>({}, {0, 4})}},
                 .texts = {{"ids", {"a", "", std::string("\0\xFF", 2)}}, {"none", {}}}};
  model.path[1].quantities = {{"C", 2}, {"rank", 7}};
  model.path[1].annex.arrays["rows"] = Tensor::Of<double>({0.1, -0.0});
  return model;
}

TEST(ModelFile, Version3StillOpensWithItsArraysAndTexts) {
  const absl::StatusOr<Model> model = ReadModelFile(NADIR_FIXTURES "/v3.model");
  ASSERT_TRUE(model.ok()) << model.status();
  EXPECT_EQ(SerializeModel(*model), SerializeModel(ModelWithArrays()));
  EXPECT_EQ(model->annex.texts, ModelWithArrays().annex.texts);
  EXPECT_TRUE(model->annex.Find("rows")->HasShape({2, 3}));
  EXPECT_EQ(model->annex.Find("rows")->As<float>().back(), 6.5);
  EXPECT_TRUE(model->annex.Find("none")->HasShape({0, 4}));
  EXPECT_TRUE(model->path[0].annex.arrays.empty());
  EXPECT_EQ(model->path[1].annex.Find("rows")->As<double>().front(), 0.1);
  EXPECT_EQ(model->path[1].quantities, ModelWithArrays().path[1].quantities);
}

TEST(ModelFile, Version4StillOpensWithTheOptionsOfANetwork) {
  const absl::StatusOr<Model> model = ReadModelFile(NADIR_FIXTURES "/v4.model");
  ASSERT_TRUE(model.ok()) << model.status();
  const LearningOptions& learning = model->spec.learning;
  EXPECT_EQ(learning.hidden, std::vector<double>{6});
  EXPECT_EQ(learning.activation, "tanh");
  EXPECT_EQ(learning.loss, "cross-entropy");
  EXPECT_EQ(learning.learning_rate, 0.05);
  EXPECT_EQ(learning.validation, 0.25);
  EXPECT_EQ(learning.patience, 9);
  EXPECT_TRUE(model->path[0].annex.Find("layer_0")->HasShape({3, 6}));
}

TEST(ModelFile, LargeArraysAndTextsSpanRecords) {
  Model model = FullModel();
  std::vector<double> numbers(300'000);
  std::iota(numbers.begin(), numbers.end(), 0.5);
  model.path[0].annex.arrays["image"] = Tensor::Of(numbers, {600, 500});
  model.annex.texts["ids"].assign(3000, std::string(1000, 'x'));
  const Model back = *ParseModel(*SerializeModel(model));
  EXPECT_TRUE(std::ranges::equal(back.path[0].annex.Find("image")->As<double>(), numbers));
  EXPECT_TRUE(back.annex.texts == model.annex.texts);
  model.path[0].annex.arrays["image"].shape = {int64_t{1} << 40, 500};
  EXPECT_TRUE(absl::IsInvalidArgument(ParseModel(*SerializeModel(model)).status()));
}

TEST(ModelFile, GrowsWithTheNonZerosOnly) {
  Model model = FullModel();
  EXPECT_LT(SerializeModel(model)->size(), 1000);
  Fit& fit = model.path[0];
  for (int64_t k = 0; k < 200'000; ++k) {
    fit.indices.push_back(k * 100);
    fit.values.push_back(1.0 / static_cast<double>(k + 1));
  }
  fit.dual.assign(40'000, 0.5);
  model.state["long"].assign(70'000, 2);
  const std::string bytes = *SerializeModel(model);
  EXPECT_LT(bytes.size(), 200'000 * 9 + 110'000 * 8 + 1000);
  EXPECT_TRUE(ParseModel(bytes)->state == model.state);
  const Fit back = ParseModel(bytes)->path[0];
  EXPECT_TRUE(back.indices == fit.indices && back.values == fit.values && back.dual == fit.dual);
}

TEST(ModelFile, EveryCutAndEveryFlippedBitIsRefused) {
  const std::string bytes = *SerializeModel(FullModel());
  for (size_t k = 0; k < bytes.size(); ++k) {
    EXPECT_TRUE(absl::IsInvalidArgument(ParseModel(bytes.substr(0, k)).status())) << k;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = bytes;
      flipped[k] = static_cast<char>(flipped[k] ^ (1 << bit));
      EXPECT_TRUE(absl::IsInvalidArgument(ParseModel(flipped).status())) << k;
    }
  }
}

TEST(ModelFile, ErrorsNameTheCause) {
  const auto says = [](const absl::StatusOr<Model>& model, const char* words) {
    return model.status().message().find(words) != absl::string_view::npos;
  };
  std::string newer = *SerializeModel(FullModel());
  newer[8] = 5;
  EXPECT_TRUE(says(ParseModel(newer), "upgrade Nadir"));
  EXPECT_TRUE(says(ParseModel("x,y\n1,2\n3,4\n5,6\n"), "not a Nadir model"));
  EXPECT_TRUE(says(ReadModelFile(NADIR_FIXTURES "/absent"), "absent: No such file"));
  EXPECT_TRUE(says(ReadModelFile(NADIR_FIXTURES), "Is a directory"));
}

TEST(Wire, AddressesNeedAHostAndAPort) {
  for (const char* local : {"127.0.0.1:1", "127.8.0.1:0", "localhost:65535", "[::1]:5"}) {
    EXPECT_TRUE(Address::Parse(local)->IsLoopback()) << local;
  }
  for (const char* other : {"0.0.0.0:1", "127.0.0.1.example:1", "[::]:1"}) {
    EXPECT_FALSE(Address::Parse(other)->IsLoopback()) << other;
  }
  for (const char* bad : {"", "host", ":1", "host:", "host:65536", "http://host:1", "::1:5"}) {
    EXPECT_FALSE(Address::Parse(bad).ok()) << bad;
  }
}

TEST(Wire, LongTextIsCutBetweenCharacters) {
  std::string text;
  for (int k = 0; k < 2000; ++k) text += "é";
  EXPECT_EQ(FitLabel(text), text.substr(0, 1020) + "...");
  EXPECT_EQ(FitLabel("a\xFF"), "a\uFFFD");
}

}  // namespace
}  // namespace nadir
