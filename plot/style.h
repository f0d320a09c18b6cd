// How series are told apart, in print without colour and by colour-blind readers too.
#pragma once

#include <cstddef>

#include "plot/svg.h"

namespace nadir::plot {

inline constexpr std::string_view kGrey = "#666666";
inline constexpr double kTickTextSize = 11;
inline constexpr double kLabelSize = 12;

enum class Marker { kCircle, kSquare, kTriangle, kDiamond, kFunnel };

struct Style {
  Stroke line;
  Marker marker = Marker::kCircle;
  bool hollow = false;
};

// The first 28 differ in colour or dashes, and the first 140 in those or their marker.
Style NthStyle(size_t index);
Style FaintStyle();

void AddMarker(Svg& svg, Point at, const Style& style, double radius = 3.2);

}  // namespace nadir::plot
