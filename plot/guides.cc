#include "plot/guides.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "plot/style.h"
#include "plot/text.h"

namespace nadir::plot {
namespace {

constexpr double kCellSize = 3;
constexpr double kTextSize = 10.5;
constexpr double kLabelHeight = 12;
constexpr double kClearance = 4;

int CellOf(double pixel) { return static_cast<int>(std::floor(pixel / kCellSize)); }

bool Holds(const Box& box, Point point) {
  return point.x >= box.left && point.x <= box.right && point.y >= box.top && point.y <= box.bottom;
}

template <class Visit>
void ForEachCell(const Box& box, Visit visit) {
  for (int column = CellOf(box.left - 1); column <= CellOf(box.right + 1); ++column) {
    for (int row = CellOf(box.top); row <= CellOf(box.bottom); ++row) visit({column, row});
  }
}

}  // namespace

void Guides::Avoid(std::span<const Point> line) {
  for (size_t i = 0; i < line.size(); ++i) {
    const Point from = line[i == 0 ? 0 : i - 1];
    const Point to = line[i];
    const int steps = 1 + CellOf(std::hypot(to.x - from.x, to.y - from.y));
    for (int step = 1; step <= steps; ++step) {
      const double share = 1.0 * step / steps;
      const Point point = {std::lerp(from.x, to.x, share), std::lerp(from.y, to.y, share)};
      if (Holds(frame_, point)) inked_.emplace(CellOf(point.x), CellOf(point.y));
    }
  }
}

void Guides::AddUpright(Svg& svg, double x, const std::string& label) {
  if (!Holds(frame_, {x, frame_.top})) return;
  AddLine(svg, {x, frame_.top}, {x, frame_.bottom});
  const std::string text = Fitted(label);
  std::vector<Point> corners;
  for (int row = 0; row * kLabelHeight < frame_.height(); ++row) {
    const double y = frame_.top + kClearance + row * kLabelHeight;
    corners.push_back({x + kClearance, y});
    corners.push_back({x - kClearance - TextWidth(text, kTextSize), y});
  }
  AddLabel(svg, text, corners);
}

void Guides::AddLevel(Svg& svg, double y, const std::string& label) {
  if (!Holds(frame_, {frame_.left, y})) return;
  AddLine(svg, {frame_.left, y}, {frame_.right, y});
  std::vector<Point> corners;
  for (int column = 1; column * 2 * kClearance < frame_.width(); ++column) {
    const double x = frame_.left + column * 2 * kClearance;
    corners.push_back({x, y - kCellSize - kLabelHeight});
    corners.push_back({x, y + kCellSize});
  }
  AddLabel(svg, Fitted(label), corners);
}

void Guides::AddLine(Svg& svg, Point from, Point to) {
  svg.AddLine(from, to, {kGrey, 0.9, "3 3"});
  Avoid(std::array{from, to});
}

void Guides::AddLabel(Svg& svg, const std::string& text, std::span<const Point> corners) {
  const double width = TextWidth(text, kTextSize);
  std::optional<Box> best;
  size_t least = SIZE_MAX;
  for (const Point& corner : corners) {
    const Box box = {corner.x, corner.y, corner.x + width, corner.y + kLabelHeight};
    if (!Holds(frame_, corner) || !Holds(frame_, {box.right, box.bottom})) continue;
    size_t covered = 0;
    ForEachCell(box, [&](Cell cell) { covered += inked_.count(cell); });
    if (covered >= least) continue;
    least = covered;
    best = box;
  }
  if (!best || text.empty()) return;
  ForEachCell(*best, [&](Cell cell) { inked_.insert(cell); });
  svg.AddBox(*best, "#ffffffcc");
  svg.AddText({best->left, best->top + kLabelHeight / 2}, text,
              {.size = kTextSize, .color = kGrey});
}

std::string Guides::Fitted(const std::string& label) const {
  return Shortened(label, kTextSize, frame_.width() / 2 - 2 * kClearance);
}

}  // namespace nadir::plot
