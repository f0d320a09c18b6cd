// Rows of numbers, each drawn as a small picture: atoms, a layer's weights, reconstructions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "plot/chart.h"

namespace nadir::plot {

struct Tile {
  std::string name;
  std::vector<double> values;
  std::vector<double> rebuilt;  // A reconstruction of the values. All tiles have one, or none.
};

// Its pixels are a tile's values, row by row from the top, and then zeros.
struct TileShape {
  int64_t height = 0;
  int64_t width = 0;
};

// How many tiles fit a page.
size_t MostTiles(const std::optional<TileShape>& shape, bool with_reconstructions);

// Under the heading of `page`, with a key before its note. With a shape they are images: signed
// ones, each on its own scale, or grey originals above their reconstructions, on one scale. Without
// a shape each is a line over its features.
std::string RenderTiles(Figure page, const std::vector<Tile>& tiles,
                        const std::optional<TileShape>& shape);

}  // namespace nadir::plot
