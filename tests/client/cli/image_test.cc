// denoise and deblur, from a photo to a picture.
#include <fmt/format.h>

#include "tests/client/cli/fixture.h"

namespace nadir::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class ImageCommandTest : public CommandTest {
 protected:
  ImageCommandTest() {
    const auto images = std::filesystem::path(NADIR_TESTS_FOLDER) / "client/io/images";
    for (const char* name : {"photo.jpg", "grey-16.png", "colour-alpha.png"})
      std::filesystem::copy(images / name, folder_);
  }
};

TEST_F(ImageCommandTest, RestoresAPhotoAndKeepsItsTraitsButNotItsPlace) {
  const Json report = JsonOf("solve denoise photo.jpg --noise 0.01 --image a.png -o m --json");
  EXPECT_EQ(report["status"], "optimal");
  EXPECT_NEAR(report["residual"].get<double>(), 0.01, 2e-4);
  EXPECT_EQ(report["clipped"], 0);
  EXPECT_EQ(JsonOf("inspect a.png --json")["image"], JsonOf("inspect photo.jpg --json")["image"]);
  EXPECT_THAT(Read("m") + Read("a.png"), Not(HasSubstr("SECRET")));
  EXPECT_THAT(Output("verify m photo.jpg"), HasSubstr("holds"));
  EXPECT_THAT(Output("show m --image b.png"), HasSubstr("21 x 18 pixels, colour, 8 bits"));
  EXPECT_EQ(Read("a.png"), Read("b.png"));
}

TEST_F(ImageCommandTest, DeblursWithAKernelFromAFormulaOrAPicture) {
  for (const char* blur : {"gaussian:0.8", "grey-16.png"}) {
    Output(fmt::format("solve deblur colour-alpha.png --blur {} --lambda 0.01 --image a.tif -o m",
                       blur));
    EXPECT_THAT(Output("inspect a.tif"), HasSubstr("colour with alpha, 8 bits"));
    EXPECT_THAT(Output("verify m colour-alpha.png"), HasSubstr("holds"));
  }
  EXPECT_THAT(Refusal("show m --image grey-16.png"), HasSubstr("an input"));
}

TEST_F(ImageCommandTest, RefusesAnImageThatWouldLoseSomething) {
  const std::string before = Read("photo.jpg");
  Refusal("solve denoise photo.jpg --image ./photo.jpg");
  Refusal("solve deblur photo.jpg --blur grey-16.png --image grey-16.png");
  Refusal("solve denoise photo.jpg --image nowhere/a.png");
  Refusal("solve denoise photo.jpg --image a.png -o a.png");
  EXPECT_THAT(Refusal("solve denoise photo.jpg --image a.gif"), HasSubstr(".png"));
  EXPECT_THAT(Refusal("solve denoise grey-16.png --image a.jpg"), HasSubstr("16 bits"));
  EXPECT_THAT(Refusal("solve denoise design.csv"), HasSubstr("no image"));
  EXPECT_THAT(Refusal(fmt::format("solve {} --image a.png", kLasso)), HasSubstr("denoise"));
  Output("solve denoise photo.jpg --lambda 0.1 -o m");
  EXPECT_THAT(Refusal("show m --image photo.jpg"), HasSubstr("an input"));
  EXPECT_EQ(Read("photo.jpg"), before);
}

}  // namespace
}  // namespace nadir::testing
