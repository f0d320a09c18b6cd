// Learning curves and tiles.
#include "plot/learning.h"

#include <absl/strings/escaping.h>
#include <gtest/gtest.h>
#include <png.h>

#include <algorithm>

#include "plot/bitmap.h"
#include "plot/tiles.h"
#include "tests/plot/reader/picture.h"

namespace nadir::plot {
namespace {

// The image that a picture holds.
class Sheet {
 public:
  explicit Sheet(const std::string& svg) {
    const Picture picture(svg);
    const std::string link =
        std::ranges::find(picture.elements(), "image", &Element::name)->attributes.at("xlink:href");
    std::string png;
    EXPECT_TRUE(absl::Base64Unescape(link.substr(link.find(',') + 1), &png));
    EXPECT_NE(png_image_begin_read_from_memory(&image_, png.data(), png.size()), 0);
    image_.format = PNG_FORMAT_RGB;
    pixels_.resize(size_t{image_.width} * image_.height);
    EXPECT_NE(png_image_finish_read(&image_, nullptr, pixels_.data(), 0, nullptr), 0);
  }

  // At these shares of the way down and across.
  Rgb At(double down, double across) const {
    return pixels_[static_cast<size_t>(down * image_.height) * image_.width +
                   static_cast<size_t>(across * image_.width)];
  }

 private:
  png_image image_ = {.version = PNG_IMAGE_VERSION};
  std::vector<Rgb> pixels_;
};

TEST(Learning, TheScoresHaveAPanelOfTheirOwnWithTheKeptEpoch) {
  LearningCurves curves = {.loss = {{1, 2}, {2, 0.5}, {3, 0.01}}};
  EXPECT_EQ(LearningFigure(curves).panels.size(), 1);
  EXPECT_TRUE(LearningFigure(curves).panels[0].y.log);
  curves.scores = {{1, 0.7}, {2, 0.9}, {3, 0.8}};
  curves.measure = "<accuracy>";
  curves.kept_epoch = 2;
  const Picture picture(RenderSvg(LearningFigure(curves)));
  EXPECT_EQ(std::ranges::count(picture.Texts(), "Validation <accuracy>"), 1);
  EXPECT_EQ(std::ranges::count(picture.Texts(), "kept: 2"), 1);
  EXPECT_EQ(picture.Drawn("polyline").size(), 2);
}

TEST(Tiles, EachPatternIsDrawnRowByRowOnItsOwnScale) {
  const Sheet sheet(RenderTiles({}, {{.values = {1, 0, 0, -1, 0, 0}}, {.values = {0, 0, -1e300}}},
                                TileShape{2, 3}));
  EXPECT_EQ(sheet.At(0.1, 0.05), kSignedRamp[2]);
  EXPECT_EQ(sheet.At(0.9, 0.05), kSignedRamp[0]);
  EXPECT_EQ(sheet.At(0.1, 0.25), kSignedRamp[1]);
  EXPECT_EQ(sheet.At(0.1, 0.95), kSignedRamp[0]);
  EXPECT_EQ(sheet.At(0.9, 0.95), kSignedRamp[1]);
}

TEST(Tiles, AReconstructionLiesBelowItsOriginalOnTheSameScale) {
  const Sheet sheet(
      RenderTiles({}, {{.values = {0, 8, 8, 8}, .rebuilt = {4, NAN, -5, 99}}}, TileShape{2, 2}));
  EXPECT_EQ(sheet.At(0.1, 0.1), kGreyRamp[0]);
  EXPECT_EQ(sheet.At(0.1, 0.9), kGreyRamp[2]);
  EXPECT_EQ(sheet.At(0.6, 0.1), kGreyRamp[1]);
  EXPECT_EQ(sheet.At(0.9, 0.1), kGreyRamp[0]);
  EXPECT_EQ(sheet.At(0.9, 0.9), kGreyRamp[2]);
}

TEST(Tiles, RowsThatAreNoImagesAreLinesAndStaySmall) {
  std::vector<double> wide(100'000);
  for (size_t j = 0; j < wide.size(); ++j) wide[j] = std::sin(static_cast<double>(j));
  const std::string svg = RenderTiles({}, {{"row 1", wide, wide}}, std::nullopt);
  EXPECT_LT(svg.size(), 100'000);
  const Picture picture(svg);
  EXPECT_EQ(picture.Drawn("polyline").size(), 2);
  EXPECT_EQ(std::ranges::count(picture.Texts(), "reconstruction"), 1);
}

}  // namespace
}  // namespace nadir::plot
