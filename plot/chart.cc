// Laying out the page: the heading, the grid of panels and the note.
#include "plot/chart.h"

#include <algorithm>
#include <span>

#include "plot/panel.h"
#include "plot/style.h"
#include "plot/text.h"

namespace nadir::plot {
namespace {

constexpr double kPageMargin = 12;
constexpr double kLeastWidth = 160;
constexpr double kGutter = 18;
constexpr double kLeading = 1.35;
constexpr double kBoldWidening = 1.1;
constexpr size_t kMostLines = 4;

// Draws `text` in lines from `corner` down, and returns the height that they take.
double AddParagraph(Svg& svg, Point corner, double width, const std::string& text,
                    const TextStyle& style) {
  std::vector<std::string> lines =
      Lines(text, style.size, width / (style.bold ? kBoldWidening : 1));
  if (lines.size() > kMostLines) {
    lines.resize(kMostLines);
    lines.back() += "…";
  }
  const double height = kLeading * style.size;
  for (size_t i = 0; i < lines.size(); ++i) {
    svg.AddText({corner.x, corner.y + (i + 0.5) * height}, lines[i], style);
  }
  return height * lines.size();
}

Panel DrawTitledPanel(const Chart& chart) {
  Panel panel = DrawPanel(chart);
  if (chart.title.empty()) return panel;
  panel.svg.AddText({0, panel.extent.top - 5},
                    Shortened(chart.title, kLabelSize, chart.width / kBoldWidening),
                    {.size = kLabelSize, .bold = true});
  panel.extent.top -= kLabelSize;
  return panel;
}

}  // namespace

Box Around(const Box& a, const Box& b) {
  return {std::min(a.left, b.left), std::min(a.top, b.top), std::max(a.right, b.right),
          std::max(a.bottom, b.bottom)};
}

std::string Page(const Figure& figure, std::span<const Panel> panels) {
  const size_t columns = std::max<size_t>(1, std::min(figure.columns, panels.size()));
  Box cell;
  std::vector<Box> column_extents(columns, {.right = kLeastWidth});
  for (size_t i = 0; i < panels.size(); ++i) {
    cell = Around(cell, panels[i].extent);
    column_extents[i % columns] = Around(column_extents[i % columns], panels[i].extent);
  }
  std::vector<double> origins;
  double right = kPageMargin - kGutter;
  for (const Box& extent : column_extents) {
    origins.push_back(right + kGutter - extent.left);
    right = origins.back() + extent.right;
  }
  const double left = origins.front();

  Svg svg;
  double y = kPageMargin;
  y += AddParagraph(svg, {left, y}, right - left, figure.title, {.size = 14, .bold = true});
  y += AddParagraph(svg, {left, y}, right - left, figure.subtitle, {.size = 11.5, .color = kGrey});
  if (y > kPageMargin) y += 8;
  for (size_t i = 0; i < panels.size(); ++i) {
    if (i > 0 && i % columns == 0) y += cell.height() + kGutter;
    svg.AddMoved(panels[i].svg, {origins[i % columns], y - cell.top});
  }
  y += cell.height() + 4;
  y += AddParagraph(svg, {left, y}, right - left, figure.note, {.size = 10.5, .color = kGrey});
  return svg.Document(right + kPageMargin, y + kPageMargin - 4, figure.title);
}

std::string RenderSvg(const Chart& chart) {
  const Panel panel = DrawPanel(chart);
  return Page({chart.title, chart.subtitle, chart.note}, {&panel, 1});
}

std::string RenderSvg(const Figure& figure) {
  std::vector<Panel> panels;
  panels.reserve(figure.panels.size());
  for (const Chart& chart : figure.panels) panels.push_back(DrawTitledPanel(chart));
  return Page(figure, panels);
}

}  // namespace nadir::plot
