#include "plot/key.h"

#include <algorithm>

#include "plot/spacing.h"
#include "plot/text.h"

namespace nadir::plot {
namespace {

constexpr double kWidestName = 210;
constexpr double kTightRow = 13;
constexpr double kLooseRow = 18;
constexpr double kSwatchWidth = 30;

// Returns where the name ends.
double AddName(Svg& svg, Point at, const std::string& name) {
  const std::string text = Shortened(name, kTickTextSize, kWidestName);
  svg.AddText(at, text, {.size = kTickTextSize});
  return at.x + TextWidth(text, kTickTextSize);
}

Point AddLegend(Svg& svg, const std::vector<KeyEntry>& entries, const Box& frame) {
  const double row = std::clamp(frame.height() / entries.size(), kTightRow, kLooseRow);
  const double left = frame.right + 14;
  Point corner = {frame.right, frame.top};
  for (const KeyEntry& entry : entries) {
    const double y = corner.y + row / 2;
    if (entry.look != Look::kPoints) {
      svg.AddLine({left, y}, {left + kSwatchWidth, y}, entry.style.line);
    }
    if (entry.look == Look::kPoints || entry.look == Look::kMarkedLine) {
      AddMarker(svg, {left + kSwatchWidth / 2, y}, entry.style);
    }
    corner = {std::max(corner.x, AddName(svg, {left + kSwatchWidth + 6, y}, entry.name)),
              corner.y + row};
  }
  return corner;
}

// Names that would overlap move apart, and a leader in the line's style ties each to its line.
Point AddEndLabels(Svg& svg, std::vector<KeyEntry> entries, const Box& frame) {
  std::erase_if(entries, [](const KeyEntry& entry) { return !entry.right_end; });
  std::stable_sort(entries.begin(), entries.end(), [](const KeyEntry& a, const KeyEntry& b) {
    return a.right_end->y < b.right_end->y;
  });
  std::vector<double> ends;
  ends.reserve(entries.size());
  for (const KeyEntry& entry : entries) {
    ends.push_back(std::clamp(entry.right_end->y, frame.top, frame.bottom));
  }
  const std::vector<double> places = Spread(ends, kTightRow, frame.top + 4, frame.bottom - 4);
  Point corner = {frame.right, frame.top};
  for (size_t i = 0; i < entries.size(); ++i) {
    const double x = frame.right;
    svg.AddLine({x + 2, ends[i]}, {x + 20, places[i]}, {entries[i].style.line.color, 0.7});
    svg.AddLine({x + 20, places[i]}, {x + 35, places[i]}, entries[i].style.line);
    corner = {std::max(corner.x, AddName(svg, {x + 39, places[i]}, entries[i].name)),
              places[i] + kTightRow / 2};
  }
  return corner;
}

}  // namespace

Point AddKey(Svg& svg, Key key, std::vector<KeyEntry> entries, const Box& frame) {
  if (entries.empty()) return {frame.right, frame.top};
  return key == Key::kLegend ? AddLegend(svg, entries, frame)
                             : AddEndLabels(svg, std::move(entries), frame);
}

}  // namespace nadir::plot
