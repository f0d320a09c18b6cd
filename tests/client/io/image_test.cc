#include <zlib.h>

#include <fstream>
#include <sstream>

#include "client/io/image_file.h"
#include "tests/client/io/files.h"

namespace nadir {
namespace {

using namespace std::string_literals;

// Component c of the pixel in row y and column x, in every stored image. They are 21 x 18.
double Level(int64_t y, int64_t x, int64_t c) {
  return static_cast<double>(20 + 4 * x + 5 * y + 10 * c) / 255;
}

std::string Stored(const std::string& name) {
  return (std::ostringstream() << std::ifstream(NADIR_IMAGES + name).rdbuf()).str();
}

class ImageFileTest : public FileTest {
 protected:
  // Loads `path` into layout_ and planes_.
  void Open(const std::string& path) {
    const Input input = ReadInput(path, {.allows_channels = true}).value();
    layout_ = LayoutOf(input.dataset).value();
    const ImageShape& shape = layout_.shape;
    const auto& matrix = std::get<DenseMatrix>(input.dataset.matrix);
    std::vector<double> planes(shape.samples());
    for (int64_t i = 0; i < shape.samples(); ++i) {
      const int64_t at =
          matrix.column_major ? i % matrix.columns * shape.height + i / matrix.columns : i;
      planes[i % shape.channels * shape.pixels() + i / shape.channels] = At(matrix.values, at);
    }
    planes_ = Tensor::Of(std::move(planes), {shape.channels, shape.height, shape.width});
  }

  static Tensor Levels(const ImageShape& shape, int64_t first_component = 0) {
    std::vector<double> planes;
    for (int64_t row = 0; row < shape.channels * shape.height; ++row) {
      for (int64_t x = 0; x < shape.width; ++x)
        planes.push_back(Level(row % shape.height, x, first_component + row / shape.height));
    }
    return Tensor::Of(std::move(planes));
  }

  void ExpectLevels(const ImageShape& shape, bool has_alpha, int64_t depth, bool is_lossy) {
    ASSERT_EQ(layout_.shape, shape);
    ASSERT_EQ(layout_.traits.alpha.has_value(), has_alpha);
    EXPECT_EQ(layout_.traits.depth, depth);
    const auto expect_near = [&](const Tensor& found, const Tensor& wanted) {
      for (int64_t i = 0; i < found.size(); ++i)
        ASSERT_NEAR(found[i], static_cast<float>(wanted[i]), is_lossy ? 0.02 : 0) << i;
    };
    expect_near(planes_, Levels(shape));
    if (has_alpha) expect_near(*layout_.traits.alpha, Levels({shape.height, shape.width}, 3));
  }

  ImageLayout layout_;
  Tensor planes_;
};

TEST_F(ImageFileTest, ReadsWhatOtherProgramsWrite) {
  for (const std::string name :
       {"grey-16.png", "colour-alpha.png", "colour-palette.png", "colour-alpha-16-interlaced.png",
        "grey-progressive.jpg", "colour-palette.tif", "colour-16-tiled-planar-big-endian.tif",
        "grey-inverted.tif", "grey-float-big.tif", "colour-jpeg.tif", "colour-narrow-palette.tif",
        "grey-after-preview.tif", "colour-alpha-lzw.tif"}) {
    SCOPED_TRACE(name);
    const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
    Open(Save("no-extension", Stored(name)));
    ExpectLevels({18, 21, says("colour") ? 3 : 1}, says("alpha"),
                 says("16")      ? 16
                 : says("float") ? 32
                                 : 8,
                 says("jp"));
  }
  for (const char* name : {"bilevel.png", "bilevel.tif"}) {
    Open(Save(name, Stored(name)));
    for (int64_t i = 0; i < planes_.size(); ++i)
      ASSERT_EQ(planes_[i], Level(i / 21, i % 21, 0) > 0.504 ? 1 : 0);
  }
  EXPECT_THAT(Read(Stored("raw.tif")), HasSubstr("only a preview"));
  EXPECT_THAT(Read(Stored("cmyk.jpg")), HasSubstr("CMYK"));
  EXPECT_THAT(Read(Stored("signed.tif")), HasSubstr("neither unsigned"));
}

TEST_F(ImageFileTest, WritesEveryDepthAndChannelCountOrRefuses) {
  for (const std::string name : {"a.png", "a.TIFF", "a.jpg"}) {
    for (const ImageShape& shape : {ImageShape{5, 7, 1}, {9, 1, 3}, {1, 9, 3}, {1, 1, 1}}) {
      for (const int64_t depth : {8, 16, 32}) {
        for (const bool has_alpha : {false, true}) {
          ImageLayout layout{shape, {.depth = depth}};
          if (has_alpha) layout.traits.alpha = Levels({shape.height, shape.width}, 3);
          const bool fits =
              name == "a.jpg" ? depth == 8 && !has_alpha : name != "a.png" || depth < 32;
          ASSERT_EQ(WriteImage(Path(name), layout, Levels(shape)).ok(), fits);
          if (!fits) continue;
          Open(Path(name));
          ExpectLevels(shape, has_alpha, depth, name == "a.jpg");
        }
      }
    }
  }
}

TEST_F(ImageFileTest, CountsWhatItClips) {
  const Tensor planes = Tensor::Of(std::vector{-0.1, -0.001, 0.5, 1.001, 7.0});
  EXPECT_EQ(WriteImage(Path("a.png"), {{1, 5}, {.depth = 8}}, planes)->clipped, 2);
  EXPECT_EQ(WriteImage(Path("a.tif"), {{1, 5}}, planes)->clipped, 0);
  EXPECT_EQ(WriteImage(Path("a.png"), {{1, 5}}, planes)->clipped, 4);
  Open(Path("a.png"));
  EXPECT_EQ(planes_[0], 0);
  EXPECT_EQ(planes_[4], 1);
}

TEST_F(ImageFileTest, KeepsOrientationAndProfileAndLosesTheRest) {
  for (const std::string from : {"photo.jpg", "photo.png", "photo.tif"}) {
    for (const std::string to : {"a.jpg", "a.png", "a.tif"}) {
      SCOPED_TRACE(from + " to " += to);
      ASSERT_THAT(Stored(from), HasSubstr("SECRET-PLACE"));
      Open(Save(from, Stored(from)));
      const ImageTraits traits = layout_.traits;
      EXPECT_THAT(traits.color_profile, HasSubstr("acsp"));
      EXPECT_EQ(traits.png_chunks.size(), from == "photo.png" ? 1U : 0U);
      ASSERT_TRUE(WriteImage(Path(to), layout_, planes_).ok());
      EXPECT_THAT(Load(to), testing::Not(HasSubstr("SECRET")));
      Open(Path(to));
      ExpectLevels({18, 21, 3}, false, 8, true);
      EXPECT_EQ(layout_.traits.orientation, 6);
      EXPECT_EQ(layout_.traits.jpeg_step.value_or(0), to == "a.jpg" ? 2 : 0);
      EXPECT_EQ(layout_.traits.color_profile, traits.color_profile);
      EXPECT_EQ(layout_.traits.png_chunks.size(), to == "a.png" ? traits.png_chunks.size() : 0U);
    }
  }
}

TEST_F(ImageFileTest, ReadsAnArrayOfThreeAxesInEitherOrder) {
  const ImageShape shape{2, 3, 4};
  ASSERT_TRUE(WriteImage(Path("a.npy"), {shape, {.channels = 4}}, Levels(shape)).ok());
  Open(Path("a.npy"));
  EXPECT_EQ(planes_[23], Level(1, 2, 3));
  EXPECT_FALSE(ReadInput(Path("a.npy")).ok());

  // The same bytes in Fortran's order are the array with its axes reversed.
  std::string bytes = Load("a.npy");
  bytes.replace(bytes.find("False"), 5, "True ").replace(bytes.find("2, 3, 4"), 7, "4, 3, 2");
  Open(Save("b.npy", bytes));
  for (int64_t i = 0; i < 24; ++i) EXPECT_EQ(planes_[i], Level(i / 12, i % 3, i / 3 % 4));
}

TEST_F(ImageFileTest, RefusesEveryTruncationAndSurvivesEveryChangedByte) {
  for (const std::string name : {"colour-alpha.png", "grey-progressive.jpg", "grey-inverted.tif",
                                 "colour-16-tiled-planar-big-endian.tif"}) {
    const std::string whole = Stored(name);
    for (size_t at = 1; at + 2 < whole.size(); at += at < 200 ? 1 : 31) {
      const auto cut = ReadInput(Save(std::to_string(at) + "-cut-" + name, whole.substr(0, at)));
      ASSERT_TRUE(absl::IsInvalidArgument(cut.status())) << name << " cut at " << at;
      std::string changed = whole;
      changed[at] ^= 0x55;
      const auto input = ReadInput(Save(std::to_string(at) + name, changed));
      ASSERT_TRUE(input.ok() ? LayoutOf(input->dataset).ok() && !name.ends_with(".png")
                             : absl::IsInvalidArgument(input.status()))
          << name << " changed at " << at;
    }
  }
}

TEST_F(ImageFileTest, SaysThatItReadsOneImageOfAnAnimation) {
  std::string png = Stored("grey-16.png");
  EXPECT_EQ(Notes(png), "");
  const std::string two_frames = "\0\0\0\x08"s + "acTL\0\0\0\x02\0\0\0\0\xf3\x8d\x93\x70"s;
  EXPECT_THAT(Notes(png.insert(33, two_frames)), HasSubstr("animation"));
}

TEST_F(ImageFileTest, RefusesAbsurdSizes) {
  for (const std::string& side : {"\x7f\xff\xff\xff"s, "\0\0\x27\x10"s}) {
    std::string png = Stored("grey-16.png").replace(16, 8, side + side);
    const uLong sum = crc32(0, reinterpret_cast<const Bytef*>(&png[12]), 17);
    for (int i = 0; i < 4; ++i) png[29 + i] = static_cast<char>(sum >> (24 - 8 * i));
    EXPECT_THAT(Read(png), HasSubstr("claims"));
  }
  EXPECT_THAT(Read(Stored("grey-16.png").insert(33, "\x61\0\0\0tEXt"s)),
              HasSubstr("within a chunk"));
  std::string jpeg = Stored("grey-progressive.jpg");
  EXPECT_THAT(Read(jpeg.replace(jpeg.find("\xff\xc2") + 5, 4, "\xfd\xe8\xfd\xe8")),
              HasSubstr("claims 65000 x 65000"));
  std::string tiff = Stored("grey-inverted.tif");
  EXPECT_THAT(Read(tiff.replace(18, 4, "\0\0\0\x70"s)), HasSubstr("claims"));
}

}  // namespace
}  // namespace nadir
