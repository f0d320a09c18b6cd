// Colours, and pictures made of pixels.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace nadir::plot {

using Rgb = std::array<uint8_t, 3>;
using Ramp = std::array<Rgb, 3>;  // Its low end, middle and high end.

inline constexpr Ramp kRisingRamp = {{{255, 252, 222}, {62, 172, 186}, {12, 32, 96}}};
inline constexpr Ramp kSignedRamp = {{{0, 96, 168}, {250, 250, 250}, {190, 60, 0}}};
inline constexpr Ramp kGreyRamp = {{{0, 0, 0}, {128, 128, 128}, {255, 255, 255}}};

// `share` is from 0 to 1.
Rgb Along(const Ramp& ramp, double share);

struct Bitmap {
  int64_t width = 0;
  int64_t height = 0;
  std::vector<Rgb> palette;
  std::vector<uint8_t> pixels;  // Places in the palette, row by row from the top.
};

// The bytes of a PNG file.
std::string ToPng(const Bitmap& bitmap);

}  // namespace nadir::plot
