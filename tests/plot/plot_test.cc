// Charts, read back with an XML parser.
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cfloat>
#include <random>
#include <set>

#include "plot/chart.h"
#include "plot/convergence.h"
#include "plot/scale.h"
#include "plot/spacing.h"
#include "plot/text.h"
#include "tests/plot/reader/picture.h"

namespace nadir::plot {
namespace {

std::string TickTexts(const Axis& axis, double low, double high, int most = 8) {
  std::vector<std::string> texts;
  for (const Tick& tick : Scale(axis, std::vector{low, high}, 0, 400).Ticks(most)) {
    if (tick.text.empty()) continue;
    texts.push_back(tick.text + (tick.superscript.empty() ? "" : "^" + tick.superscript));
  }
  return absl::StrJoin(texts, " ");
}

TEST(Scale, TicksAreRoundNumbers) {
  EXPECT_EQ(TickTexts({}, 0, 1), "0 0.2 0.4 0.6 0.8 1.0");
  EXPECT_EQ(TickTexts({}, -130, 110), "−100 −50 0 50 100");
  EXPECT_EQ(TickTexts({}, 0, 3e9, 4), "0 1×10^9 2×10^9 3×10^9");
  EXPECT_EQ(TickTexts({}, 0.31720001, 0.31720003, 3), "0.31720001 0.31720002 0.31720003");
  EXPECT_EQ(TickTexts({.whole = true}, 0, 2), "0 1 2");
  EXPECT_EQ(TickTexts({.whole = true}, 1, 1), "0 1 2");
  EXPECT_EQ(TickTexts({.log = true}, 1e-3, 10), "0.001 0.01 0.1 1 10");
  EXPECT_EQ(TickTexts({.log = true}, 1, 50), "1 2 5 10 20 50");
  EXPECT_EQ(TickTexts({.log = true}, 3, 6, 4), "3 4 5 6");
  EXPECT_EQ(TickTexts({.log = true}, 1e-16, 1, 4), "10^−15 10^−10 10^−5 10^0");
}

TEST(Scale, AnyRangeHasTicksThatSayWhereTheyStand) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  for (int trial = 0; trial < 2000; ++trial) {
    const bool log = trial % 2 == 0;
    const double low = std::pow(10, 500 * unit(random) - 250) * (log || trial % 3 == 0 ? 1 : -1);
    const double high = low + std::abs(low) * std::pow(10, 30 * unit(random) - 17);
    SCOPED_TRACE(testing::Message() << low << " to " << high << (log ? ", log" : ""));
    const Scale scale({.log = log}, std::vector{low, high}, 0, 400);
    std::set<std::string> texts;
    for (const Tick& tick : scale.Ticks(8)) {
      ASSERT_NEAR(scale.Pixel(tick.value), 200, 200.1);
      if (tick.text.empty()) continue;
      std::string text = tick.text == "10" && !tick.superscript.empty() ? "1e" : tick.text;
      text = absl::StrReplaceAll(text.append(tick.superscript), {{"−", "-"}, {"×10", "e"}});
      ASSERT_NEAR(scale.Pixel(std::stod(text)), scale.Pixel(tick.value), 0.2) << text;
      ASSERT_TRUE(texts.insert(text).second) << text;
    }
    ASSERT_GE(texts.size(), 3);
    ASSERT_LE(texts.size(), 11);
  }
}

TEST(Chart, ASampleStandsLevelWithItsTicks) {
  const Picture picture(RenderSvg(Chart{.x = {.reversed = true},
                                        .y = {.log = true},
                                        .series = {{"", {{0, 0.01}, {40, 0.1}, {60, 1000}}}}}));
  const std::vector<Point> line = picture.Drawn("polyline").at(0).Points();
  EXPECT_NEAR(line[1].x, picture.Text("40").Number("x"), 0.01);
  EXPECT_NEAR(line[1].y, picture.Text("0.1").Number("y") - 4, 0.5);
  EXPECT_NEAR(line[1].y - line[2].y, 4 * (line[0].y - line[1].y), 0.05);
  EXPECT_GT(line[0].x, line[2].x);
}

TEST(Chart, AnErrorBarSpansTheError) {
  const Picture picture(
      RenderSvg(Chart{.series = {{"", {{0, 4}, {1, 5, 1}, {2, 6}}, Look::kPoints}}}));
  const std::vector<Element> dots = picture.Drawn("circle");
  const std::vector<Point> bar = picture.Drawn("polyline").at(0).Points();
  ASSERT_EQ(dots.size(), 3);
  EXPECT_EQ(bar.front().y, dots[2].Number("cy"));
  EXPECT_EQ(bar.back().y, dots[0].Number("cy"));
}

TEST(Chart, WhatAnAxisCannotShowBreaksTheLine) {
  const Picture picture(RenderSvg(
      Chart{.y = {.log = true},
            .series = {
                {"", {{0, 1}, {1, 2}, {2, 0}, {3, 1}, {4, NAN}, {5, 1}, {6, 3}, {7, HUGE_VAL}}}}}));
  EXPECT_EQ(picture.Drawn("polyline").size(), 2);
  EXPECT_EQ(picture.Drawn("circle").size(), 1);  // A lone point would otherwise be invisible.
}

TEST(Chart, AnyNumbersGiveAFinitePicture) {
  const std::vector<double> values = {0,       -0.0,         1,        -1,       1 + DBL_EPSILON,
                                      DBL_MAX, -DBL_MAX,     DBL_MIN,  1e300,    NAN,
                                      1e-300,  DBL_TRUE_MIN, HUGE_VAL, -HUGE_VAL};
  for (const bool log : {false, true}) {
    for (const double a : values) {
      for (const double b : values) {
        const Chart chart = {.x = {.log = log, .whole = a == 1},
                             .y = {.log = log},
                             .series = {{"a", {{a, a}, {b, b, a}}, Look::kMarkedLine}, {"none"}},
                             .key = log ? Key::kEndLabels : Key::kLegend,
                             .x_guides = {{a, "x"}},
                             .y_guides = {{b, "y"}},
                             .top_marks = {{b, "top"}}};
        const std::string svg = RenderSvg(chart);
        SCOPED_TRACE(testing::Message() << a << " and " << b << (log ? ", log" : ""));
        ASSERT_EQ(svg.find("nan"), std::string::npos);
        ASSERT_EQ(svg.find("inf"), std::string::npos);
        ASSERT_LT(Picture(svg).elements()[0].Number("width"), 800);
        ASSERT_LT(svg.size(), 30'000);
      }
    }
  }
  EXPECT_EQ(Picture(RenderSvg(Figure{.title = "Empty"})).Texts().at(0), "Empty");
}

TEST(Chart, TextStaysText) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"<b>&amp;\"]]>", "<b>&amp;\"]]>"},
      {std::string("a\0\x1b\n", 4), R"(a\x00\x1b\x0a)"},
      {"caf\xe9 \xed\xa0\x80", "caf\ufffd \ufffd"},
      {"\uffff\ufffe", "\ufffd\ufffd"},
      {"größe=大", "größe=大"}};
  for (const auto& [text, shown] : cases) {
    const Chart chart = {.title = text,
                         .subtitle = text,
                         .note = text,
                         .x = {text},
                         .y = {text},
                         .series = {{text, {{1, 1}}}},
                         .x_guides = {{1, text}},
                         .top_label = text,
                         .top_marks = {{1, text}}};
    const std::vector<std::string> texts = Picture(RenderSvg(chart)).Texts();
    EXPECT_EQ(std::count(texts.begin(), texts.end(), shown), 9) << shown;
  }
}

TEST(Text, ALongNameKeepsBothEnds) {
  const std::string name = Shortened("region=" + std::string(5000, 'w') + "north", 11, 200);
  EXPECT_TRUE(name.starts_with("region=") && name.ends_with("north")) << name;
  EXPECT_NEAR(TextWidth(name, 11), 195, 5);
}

TEST(Chart, TwentySeriesLookDifferentAndTheirNamesStayApart) {
  for (const Key key : {Key::kLegend, Key::kEndLabels}) {
    Chart chart = {.key = key};
    for (int i = 0; i < 20; ++i) {
      chart.series.push_back({"s" + std::to_string(i), {{0, 0}, {1, 1 - 1e-4 * i}}});
    }
    const Picture picture(RenderSvg(chart));
    std::set<std::string> looks;
    for (Element line : picture.Drawn("polyline")) {
      looks.insert(line.attributes["stroke"] + line.attributes["stroke-dasharray"]);
    }
    EXPECT_EQ(looks.size(), 20);
    for (int i = 1; i < 20; ++i) {
      EXPECT_GE(picture.Text(chart.series[i].name).Number("y"),
                picture.Text(chart.series[i - 1].name).Number("y") + 12);
    }
  }
}

TEST(Chart, AGuidesLabelKeepsClearOfTheLines) {
  for (const double side : {-1, 1}) {
    const Picture picture(RenderSvg(
        Chart{.series = {{"", {{0, 0.06 * side}, {1, 0.06 * side}}}, {"", {{1, -1}, {1, 1}}}},
              .y_guides = {{0, "level"}}}));
    const double line = picture.Drawn("polyline").at(0).Points()[0].y;
    const double label = picture.Text("level").Number("y") - 4;
    EXPECT_GT(side * (label - line), 12);  // It lies on the other side of the guide.
  }
}

TEST(Spacing, LabelsMoveAsLittleAsTheyCan) {
  EXPECT_EQ(Spread(std::vector<double>{0, 50, 50, 50, 99, 100}, 10, 5, 100),
            (std::vector<double>{5, 40, 50, 60, 90, 100}));
}

TEST(Chart, ALongSeriesIsThinnedButKeepsItsSpike) {
  Series series;
  for (int i = 0; i < 300'000; ++i) series.samples.push_back({1.0 * i, std::sin(i)});
  series.samples[123'457].y = 10;
  const Picture picture(RenderSvg(Chart{.series = {series}}));
  const std::vector<Point> line = picture.Drawn("polyline").at(0).Points();
  EXPECT_LE(line.size(), 4 * Chart().width);
  const auto higher = [](Point a, Point b) { return a.y < b.y; };
  EXPECT_NEAR(std::min_element(line.begin(), line.end(), higher)->y,
              picture.Text("10").Number("y") - 4, 0.5);
}

TEST(Convergence, DrawsTheGapsThatWereChecked) {
  const std::vector<TracePoint> trace = {
      {0, 0.1, 9, HUGE_VAL}, {1, 0.2, 8, 0.5}, {2, 0.3, 7}, {3, 0.4, 6, -1e-3}, {4, 0.5, 6, 0}};
  const Chart chart = ConvergenceChart(trace, {.against = Against::kSeconds, .tolerance = 1e-6});
  const std::vector<Sample>& samples = chart.series.at(0).samples;
  ASSERT_EQ(samples.size(), 3);
  EXPECT_TRUE(chart.y.log);
  EXPECT_EQ(samples[0].x, 0.2);
  EXPECT_EQ(samples[1].y, 1e-3);
  EXPECT_EQ(samples[2].y, 1e-16);
  EXPECT_NE(chart.note, "");
  EXPECT_EQ(chart.y_guides.at(0).value, 1e-6);
}

TEST(Convergence, DrawsTheObjectiveWhereThereIsNoGap) {
  const Chart chart = ConvergenceChart(std::vector<TracePoint>{{0, 0, -1}, {1, 0, -2}});
  EXPECT_EQ(chart.y.label, "Objective");
  EXPECT_FALSE(chart.y.log);
  EXPECT_EQ(chart.series.at(0).samples.at(1).y, -2);
}

TEST(Convergence, NeitherASlowNorADivergingRunSquashesTheOthers) {
  const std::vector<TracePoint> quick = {{1, 0, 0, 1}, {5, 0, 0, 1e-8}};
  const std::vector<TracePoint> wild = {{1, 0, 0, 1}, {50'000, 0, 0, 1e200}};
  const Picture picture(
      RenderSvg(ConvergenceChart(std::vector<plot::Run>{{"quick", quick}, {"wild", wild}})));
  const std::vector<Point> line = picture.Drawn("polyline").at(0).Points();
  EXPECT_GT(line.back().x - line.front().x, 50);
  EXPECT_GT(line.back().y - line.front().y, 150);
}

}  // namespace
}  // namespace nadir::plot
