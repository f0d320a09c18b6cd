#include "plot/tiles.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "plot/bitmap.h"
#include "plot/panel.h"

namespace nadir::plot {
namespace {

constexpr int64_t kSheetSide = 760;  // In pixels, as are the next two.
constexpr int64_t kTileSide = 56;
constexpr int64_t kSeam = 3;
constexpr size_t kLineColumns = 3;

// Shades 0 to kShades - 1 of the palette are the ramp, and the next is the paper.
constexpr int kShades = 63;

std::vector<Rgb> Palette(const Ramp& ramp) {
  std::vector<Rgb> colors(kShades + 1, {255, 255, 255});
  for (int shade = 0; shade < kShades; ++shade)
    colors[shade] = Along(ramp, shade / (kShades - 1.0));
  return colors;
}

struct Extent {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void Include(std::span<const double> values) {
    for (const double value : values) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
  }
  uint8_t Shade(double value) const {
    const double share = (value / 2 - low / 2) / (high / 2 - low / 2);
    if (std::isnan(share)) return kShades / 2;
    return static_cast<uint8_t>(std::clamp(share * kShades, 0.0, kShades - 1.0));
  }
};

Extent AroundZero(std::span<const double> values) {
  Extent extent;
  extent.Include(values);
  const double size = std::max(-extent.low, extent.high);
  return {-size, size};
}

// A tile on the sheet. Small images grow by a whole factor, so that they stay sharp in any viewer,
// and those that are too large for the sheet are sampled.
TileShape Drawn(const TileShape& shape) {
  const int64_t side = std::max(shape.height, shape.width);
  const double zoom =
      side > kSheetSide / 2 ? kSheetSide / 2.0 / side : std::ceil(1.0 * kTileSide / side);
  return {std::max<int64_t>(1, std::lround(zoom * shape.height)),
          std::max<int64_t>(1, std::lround(zoom * shape.width))};
}

int64_t Fitting(int64_t length) { return std::max<int64_t>(1, kSheetSide / (length + kSeam)); }

void Paint(std::span<const double> values, const TileShape& shape, const Extent& extent,
           int64_t top, int64_t left, Bitmap& sheet) {
  const TileShape drawn = Drawn(shape);
  for (int64_t y = 0; y < drawn.height; ++y) {
    for (int64_t x = 0; x < drawn.width; ++x) {
      const int64_t k =
          y * shape.height / drawn.height * shape.width + x * shape.width / drawn.width;
      sheet.pixels[(top + y) * sheet.width + left + x] =
          extent.Shade(k < std::ssize(values) ? values[k] : 0);
    }
  }
}

std::string RenderImages(Figure page, const std::vector<Tile>& tiles, const TileShape& shape) {
  const bool paired = !tiles.front().rebuilt.empty();
  const TileShape drawn = Drawn(shape);
  const int64_t count = std::ssize(tiles);
  const int64_t lines = (count + Fitting(drawn.width) - 1) / Fitting(drawn.width);
  const int64_t across = (count + lines - 1) / lines;
  const int64_t gap = paired ? 5 * kSeam : kSeam;
  const int64_t pitch = (paired ? 2 * drawn.height + kSeam : drawn.height) + gap;
  Bitmap sheet = {.width = across * (drawn.width + kSeam) - kSeam,
                  .height = lines * pitch - gap,
                  .palette = Palette(paired ? kGreyRamp : kSignedRamp)};
  sheet.pixels.assign(sheet.width * sheet.height, kShades);

  Extent shared;
  for (const Tile& tile : tiles) shared.Include(tile.values);
  for (int64_t k = 0; k < count; ++k) {
    const Tile& tile = tiles[k];
    const int64_t top = k / across * pitch;
    const int64_t left = k % across * (drawn.width + kSeam);
    Paint(tile.values, shape, paired ? shared : AroundZero(tile.values), top, left, sheet);
    if (paired) Paint(tile.rebuilt, shape, shared, top + drawn.height + kSeam, left, sheet);
  }
  page.note = (paired ? fmt::format("Each original is above its reconstruction. Black is {:.3g} "
                                    "and white is {:.3g}. ",
                                    shared.low, shared.high)
                      : "Red is positive and blue is negative, and each tile has its own scale. ") +
              page.note;
  const Box frame = {0, 0, static_cast<double>(sheet.width), static_cast<double>(sheet.height)};
  Panel panel = {.extent = {0, 0, std::max(frame.right, kSheetSide / 2.0), frame.bottom + kSeam}};
  panel.svg.AddImage(frame, ToPng(sheet));
  return Page(page, {&panel, 1});
}

Series Profile(std::string name, std::span<const double> values) {
  Series series = {.name = std::move(name)};
  for (const double value : values)
    series.samples.push_back({static_cast<double>(series.samples.size() + 1), value});
  if (values.size() == 1) series.look = Look::kPoints;
  return series;
}

std::string RenderLines(Figure page, const std::vector<Tile>& tiles) {
  page.columns = kLineColumns;
  for (const Tile& tile : tiles) {
    const size_t place = page.panels.size();
    const bool has_key = !tile.rebuilt.empty() && place + 1 == std::min(kLineColumns, tiles.size());
    Chart chart = {
        .title = tile.name,
        .x = {.label = place + kLineColumns < tiles.size() ? "" : "Feature", .whole = true},
        .y = {.from_zero = tile.rebuilt.empty()},
        .series = {Profile(has_key ? "original" : "", tile.values)},
        .width = 210,
        .height = 110};
    if (!tile.rebuilt.empty())
      chart.series.push_back(Profile(has_key ? "reconstruction" : "", tile.rebuilt));
    page.panels.push_back(std::move(chart));
  }
  return RenderSvg(page);
}

}  // namespace

size_t MostTiles(const std::optional<TileShape>& shape, bool with_reconstructions) {
  if (!shape) return 4 * kLineColumns;
  const TileShape drawn = Drawn(*shape);
  return Fitting(drawn.width) * (with_reconstructions ? 2 : Fitting(drawn.height));
}

std::string RenderTiles(Figure page, const std::vector<Tile>& tiles,
                        const std::optional<TileShape>& shape) {
  return shape && !tiles.empty() ? RenderImages(std::move(page), tiles, *shape)
                                 : RenderLines(std::move(page), tiles);
}

}  // namespace nadir::plot
