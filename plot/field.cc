#include "plot/field.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "plot/bitmap.h"
#include "plot/panel.h"
#include "plot/style.h"

namespace nadir::plot {
namespace {

constexpr double kFieldSide = 216;
constexpr int64_t kMostCells = 72;  // Along a side.
constexpr int kShades = 21;
constexpr Stroke kFieldFrame = {"#444444", 0.8};

class Shading {
 public:
  Shading(std::span<const Field> fields, bool is_difference) : is_difference_(is_difference) {
    const auto include = [&](double value) {
      low_ = std::fmin(low_, is_difference ? -std::abs(value) : value);
      high_ = std::fmax(high_, is_difference ? std::abs(value) : value);
    };
    for (const Field& field : fields) {
      if (field.is_difference != is_difference) continue;
      for (const double value : field.values) include(value);
      for (const Spot& spot : field.spots) include(spot.value);
    }
  }

  int Shade(double value) const {
    const double share = (value / 2 - low_ / 2) / (high_ / 2 - low_ / 2);
    if (std::isnan(share)) return kShades / 2;
    return static_cast<int>(std::clamp(share * kShades, 0.0, kShades - 1.0));
  }

  // From light to dark, or from blue through white to red.
  std::string Color(int shade) const {
    const Rgb color = Along(is_difference_ ? kSignedRamp : kRisingRamp, shade / (kShades - 1.0));
    return fmt::format("#{:02x}{:02x}{:02x}", color[0], color[1], color[2]);
  }

  void AddBar(Svg& svg, const Box& bar) const {
    for (int shade = 0; shade < kShades; ++shade) {
      svg.AddBox({bar.left + bar.width() * shade / kShades, bar.top, bar.right, bar.bottom},
                 Color(shade));
    }
    svg.AddBox(bar, kNoColor, kFieldFrame);
    svg.AddText({bar.left, bar.bottom + 9}, fmt::format("{:.3g}", low_), {.size = kTickTextSize});
    svg.AddText({bar.right, bar.bottom + 9}, fmt::format("{:.3g}", high_),
                {.size = kTickTextSize, .anchor = Anchor::kEnd});
  }

 private:
  bool is_difference_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
};

class FieldPainter {
 public:
  FieldPainter(int64_t rows, int64_t columns)
      : rows_(rows),
        columns_(columns),
        down_(std::min(rows, kMostCells)),
        across_(std::min(columns, kMostCells)),
        frame_{0, 0, kFieldSide, kFieldSide * std::clamp(1.0 * rows / columns, 0.25, 1.5)} {}

  Panel Draw(const Field& field, const Shading& shading) const {
    Svg inside;
    if (field.values.empty()) inside.AddBox(frame_, "#eeeeee");
    for (int64_t i = 0; i < down_ && !field.values.empty(); ++i) AddRow(inside, field, shading, i);
    AddSpots(inside, field.spots, shading);
    Panel panel{.extent = {0, -kLabelSize - 6, frame_.right, frame_.bottom + 30}};
    panel.svg.AddClipped(inside, frame_);
    panel.svg.AddBox(frame_, kNoColor, kFieldFrame);
    panel.svg.AddText({0, -10}, field.title, {.size = kLabelSize, .bold = true});
    shading.AddBar(panel.svg, {0, frame_.bottom + 6, frame_.right, frame_.bottom + 14});
    return panel;
  }

 private:
  double CellMean(std::span<const double> values, int64_t i, int64_t j) const {
    long double sum = 0;
    int64_t count = 0;
    for (int64_t row = i * rows_ / down_; row < (i + 1) * rows_ / down_; ++row) {
      for (int64_t k = j * columns_ / across_; k < (j + 1) * columns_ / across_; ++k, ++count)
        sum += values[row * columns_ + k];
    }
    return static_cast<double>(sum / count);
  }

  // A box for each run of one shade. It reaches a little under the next ones, so no seam shows.
  void AddRow(Svg& svg, const Field& field, const Shading& shading, int64_t i) const {
    const double width = frame_.width() / across_;
    const double height = frame_.height() / down_;
    const auto shade = [&](int64_t j) { return shading.Shade(CellMean(field.values, i, j)); };
    for (int64_t first = 0, end = 1; first < across_; first = end++) {
      const int own = shade(first);
      while (end < across_ && shade(end) == own) ++end;
      svg.AddBox({first * width, i * height, end * width + 1, (i + 1) * height + 1},
                 shading.Color(own));
    }
  }

  // Of those in one cell, the first stands for all.
  void AddSpots(Svg& svg, std::span<const Spot> spots, const Shading& shading) const {
    std::map<std::pair<double, double>, Spot> by_cell;
    for (const Spot& spot : spots) {
      if (!(spot.row >= 0 && spot.row < rows_ && spot.column >= 0 && spot.column < columns_))
        continue;
      by_cell.try_emplace(
          {std::floor(spot.row * down_ / rows_), std::floor(spot.column * across_ / columns_)},
          spot);
    }
    const bool are_few = by_cell.size() < 400;
    for (const auto& [cell, spot] : by_cell) {
      svg.AddCircle({(spot.column + 0.5) * frame_.width() / columns_,
                     (spot.row + 0.5) * frame_.height() / rows_},
                    are_few ? 4 : 2.2, shading.Color(shading.Shade(spot.value)),
                    {are_few ? kGrey : kNoColor, 0.5});
    }
  }

  int64_t rows_;
  int64_t columns_;
  int64_t down_;
  int64_t across_;
  Box frame_;
};

}  // namespace

std::string RenderFields(const Figure& page, std::span<const Field> fields, int64_t rows,
                         int64_t columns) {
  const Shading values(fields, false);
  const Shading differences(fields, true);
  const FieldPainter painter(rows, columns);
  std::vector<Panel> panels;
  panels.reserve(fields.size());
  for (const Field& field : fields)
    panels.push_back(painter.Draw(field, field.is_difference ? differences : values));
  return Page(page, panels);
}

}  // namespace nadir::plot
