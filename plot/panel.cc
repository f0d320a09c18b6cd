#include "plot/panel.h"

#include <algorithm>
#include <set>
#include <utility>

#include "plot/guides.h"
#include "plot/key.h"
#include "plot/scale.h"
#include "plot/spacing.h"
#include "plot/style.h"
#include "plot/text.h"

namespace nadir::plot {
namespace {

constexpr Stroke kFrameStroke = {"#444444", 0.8};
constexpr Stroke kGridStroke = {"#e9e9e9", 0.8};
constexpr Stroke kBarStroke = {"#a6a6a6", 0.8};
constexpr double kMarkerDistance = 70;

double Width(const Tick& tick) {
  return TextWidth(tick.text, kTickTextSize) +
         TextWidth(tick.superscript, kSuperscriptScale * kTickTextSize);
}

double Widest(const std::vector<Tick>& ticks) {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, Width(tick));
  return widest;
}

double Length(const Tick& tick) { return tick.text.empty() ? 2.5 : 4.5; }

bool CanShow(const Chart& chart, const Sample& sample) {
  return CanShow(chart.x, sample.x) && CanShow(chart.y, sample.y);
}

// The values that one of the axes must span.
std::vector<double> Values(const Chart& chart, bool vertical) {
  std::vector<double> values;
  if ((vertical ? chart.y : chart.x).from_zero) values.push_back(0);
  for (const Mark& guide : vertical ? chart.y_guides : chart.x_guides) {
    values.push_back(guide.value);
  }
  for (const Series& series : chart.series) {
    for (const Sample& sample : series.samples) {
      if (!CanShow(chart, sample)) continue;
      values.push_back(vertical ? sample.y : sample.x);
      if (vertical && sample.error > 0) {
        values.insert(values.end(), {sample.y - sample.error, sample.y + sample.error});
      }
    }
  }
  return values;
}

class Painter {
 public:
  explicit Painter(const Chart& chart)
      : chart_(chart),
        frame_{0, 0, chart.width, chart.height},
        extent_{0, -kTickTextSize / 2, chart.width, chart.height},
        x_(chart.x, Values(chart, false), frame_.left, frame_.right),
        y_(chart.y, Values(chart, true), frame_.bottom, frame_.top) {}

  Panel Draw() && {
    AddBottomAxis();
    AddLeftAxis();
    AddTopAxis();
    std::vector<KeyEntry> entries = AddAllSeries();
    AddGuides();
    svg_.AddBox(frame_, kNoColor, kFrameStroke);
    const Point corner = AddKey(svg_, chart_.key, std::move(entries), frame_);
    extent_.right = std::max(extent_.right, corner.x);
    extent_.bottom = std::max(extent_.bottom, corner.y);
    return {std::move(svg_), extent_};
  }

 private:
  void AddAxisLabel(Point at, const std::string& label, double room, bool upward = false) {
    svg_.AddText(at, Shortened(label, kLabelSize, room),
                 {.size = kLabelSize, .anchor = Anchor::kMiddle, .upward = upward});
  }

  void AddBottomAxis() {
    int most = static_cast<int>(frame_.width() / 50);
    while (most > 2 && most * (Widest(x_.Ticks(most)) + 14) > frame_.width()) --most;
    for (const Tick& tick : x_.Ticks(most)) {
      const double x = x_.Pixel(tick.value);
      svg_.AddLine({x, frame_.bottom}, {x, frame_.bottom + Length(tick)}, kFrameStroke);
      if (tick.text.empty()) continue;
      svg_.AddLine({x, frame_.top}, {x, frame_.bottom}, kGridStroke);
      svg_.AddText({x, frame_.bottom + 15}, tick.text,
                   {.size = kTickTextSize, .anchor = Anchor::kMiddle}, tick.superscript);
      extent_.right = std::max(extent_.right, x + Width(tick) / 2);
    }
    AddAxisLabel({frame_.width() / 2, frame_.bottom + 34}, chart_.x.label, frame_.width());
    extent_.bottom = frame_.bottom + 42;
  }

  void AddLeftAxis() {
    const std::vector<Tick> ticks = y_.Ticks(std::max(7, static_cast<int>(frame_.height() / 34)));
    for (const Tick& tick : ticks) {
      const double y = y_.Pixel(tick.value);
      svg_.AddLine({-Length(tick), y}, {0, y}, kFrameStroke);
      if (tick.text.empty()) continue;
      svg_.AddLine({0, y}, {frame_.right, y}, kGridStroke);
      svg_.AddText({-7, y}, tick.text, {.size = kTickTextSize, .anchor = Anchor::kEnd},
                   tick.superscript);
    }
    const double x = -Widest(ticks) - 21;
    AddAxisLabel({x, frame_.height() / 2}, chart_.y.label, frame_.height(), true);
    extent_.left = x - kLabelSize / 2;
  }

  void AddTopAxis() {
    std::optional<double> last;
    double widest = 0;
    for (const Mark& mark : chart_.top_marks) {
      widest = std::max(widest, TextWidth(mark.label, kTickTextSize));
    }
    for (const Mark& mark : chart_.top_marks) {
      if (!CanShow(chart_.x, mark.value)) continue;
      const double x = x_.Pixel(mark.value);
      if (x < 0 || x > frame_.right || (last && std::abs(x - *last) < widest + 22)) continue;
      last = x;
      svg_.AddLine({x, -4.5}, {x, 0}, kFrameStroke);
      svg_.AddText({x, -12}, mark.label, {.size = kTickTextSize, .anchor = Anchor::kMiddle});
    }
    if (!last) return;
    AddAxisLabel({frame_.width() / 2, -29}, chart_.top_label, frame_.width());
    extent_.top = chart_.top_label.empty() ? -22 : -36;
  }

  void AddGuides() {
    for (const Mark& guide : chart_.x_guides) {
      guides_.AddUpright(svg_, x_.Pixel(guide.value), guide.label);
    }
    for (const Mark& guide : chart_.y_guides) {
      guides_.AddLevel(svg_, y_.Pixel(guide.value), guide.label);
    }
  }

  // The first series ends up on top, and the faint ones at the bottom.
  std::vector<KeyEntry> AddAllSeries() {
    std::vector<KeyEntry> entries;
    size_t bold = 0;
    for (const Series& series : chart_.series) {
      const bool faint = series.look == Look::kFaintLine;
      entries.push_back(
          {series.name, series.look, faint ? FaintStyle() : NthStyle(series.style.value_or(bold))});
      if (!faint) ++bold;
    }
    Svg inside;
    for (const bool faint : {true, false}) {
      for (size_t i = entries.size(); i-- > 0;) {
        if ((entries[i].look == Look::kFaintLine) == faint) {
          AddSeries(inside, chart_.series[i], entries[i]);
        }
      }
    }
    svg_.AddClipped(inside, frame_);
    std::erase_if(entries, [](const KeyEntry& entry) { return entry.name.empty(); });
    return entries;
  }

  void AddSeries(Svg& svg, const Series& series, KeyEntry& entry) {
    std::vector<Point> line;
    std::set<std::pair<int, int>> inked;  // Pixels that have a marker or a bar already.
    for (const Sample& sample : series.samples) {
      if (!CanShow(chart_, sample)) {
        AddPiece(svg, std::exchange(line, {}), entry);
        continue;
      }
      const Point point = {x_.Pixel(sample.x), y_.Pixel(sample.y)};
      if (!entry.right_end || point.x >= entry.right_end->x) entry.right_end = point;
      const bool dotted = series.look == Look::kPoints;
      if (!dotted) line.push_back(point);
      if ((!dotted && !(sample.error > 0)) || !inked.emplace(point.x, point.y).second) continue;
      if (sample.error > 0) AddErrorBar(svg, point.x, sample);
      if (dotted) line.push_back(point);
    }
    AddPiece(svg, line, entry);
  }

  void AddErrorBar(Svg& svg, double x, const Sample& sample) {
    const double low = y_.Pixel(sample.y - sample.error);
    const double high = y_.Pixel(sample.y + sample.error);
    const double cap = 1.5;
    guides_.Avoid(std::vector<Point>{{x, low}, {x, high}});
    svg.AddLine(
        std::vector<Point>{
            {x - cap, low}, {x + cap, low}, {x, low}, {x, high}, {x - cap, high}, {x + cap, high}},
        kBarStroke);
  }

  // An unbroken part of a series.
  void AddPiece(Svg& svg, const std::vector<Point>& points, const KeyEntry& entry) {
    if (entry.look == Look::kPoints) {
      for (const Point& point : points) {
        AddMarker(svg, point, entry.style, points.size() > 40 ? 1.9 : 3);
        guides_.Avoid({&point, 1});
      }
      return;
    }
    const std::vector<Point> line = Thinned(points);
    if (entry.look != Look::kFaintLine) guides_.Avoid(line);
    if (line.size() > 1) svg.AddLine(line, entry.style.line);
    if (entry.look == Look::kMarkedLine || line.size() == 1) {
      for (const Point& point : Spaced(line, kMarkerDistance)) AddMarker(svg, point, entry.style);
    }
  }

  const Chart& chart_;
  const Box frame_;
  Box extent_;
  const Scale x_;
  const Scale y_;
  Guides guides_{frame_};
  Svg svg_;
};

}  // namespace

Panel DrawPanel(const Chart& chart) { return Painter(chart).Draw(); }

}  // namespace nadir::plot
