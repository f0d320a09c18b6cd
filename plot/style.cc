#include "plot/style.h"

#include <array>
#include <vector>

namespace nadir::plot {
namespace {

// Okabe and Ito's colours, less the yellow, which is lost on white.
constexpr std::array<std::string_view, 7> kColors = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                     "#222222", "#e69f00", "#56b4e9"};
constexpr std::array<std::string_view, 4> kDashes = {"", "6 2.5", "1.6 2", "8 2 1.6 2"};
constexpr size_t kMarkers = 5;

// Of about the unit circle's area.
std::vector<Point> Corners(Marker marker) {
  if (marker == Marker::kSquare)
    return {{-0.88, -0.88}, {0.88, -0.88}, {0.88, 0.88}, {-0.88, 0.88}};
  if (marker == Marker::kDiamond) return {{0, -1.25}, {1.25, 0}, {0, 1.25}, {-1.25, 0}};
  const double up = marker == Marker::kTriangle ? -1 : 1;
  return {{0, 1.3 * up}, {1.2, -0.8 * up}, {-1.2, -0.8 * up}};
}

}  // namespace

Style NthStyle(size_t index) {
  const size_t round = index / kColors.size();
  return {.line = {kColors[index % kColors.size()], 1.6, kDashes[round % kDashes.size()]},
          .marker = static_cast<Marker>(index % kMarkers),
          .hollow = round % 2 == 1};
}

Style FaintStyle() { return {.line = {"#bdbdbd", 0.7}}; }

void AddMarker(Svg& svg, Point at, const Style& style, double radius) {
  const std::string_view fill = style.hollow ? kPaper : style.line.color;
  const Stroke outline = {style.line.color, style.hollow ? 1.2 : 0.4};
  if (style.marker == Marker::kCircle) return svg.AddCircle(at, radius, fill, outline);
  std::vector<Point> corners = Corners(style.marker);
  for (Point& corner : corners) corner = {at.x + radius * corner.x, at.y + radius * corner.y};
  svg.AddPolygon(corners, fill, outline);
}

}  // namespace nadir::plot
