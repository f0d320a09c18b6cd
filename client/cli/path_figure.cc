// The coefficient path: a panel for each output, with a few lines named and others in grey.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "client/cli/feature_names.h"
#include "client/cli/model_charts.h"
#include "client/cli/report.h"
#include "core/tuning/duels.h"

namespace nadir::cli {
namespace {

constexpr int64_t kMostClasses = 30;

// How many of a panel's lines are named, and how many more are drawn in grey.
struct Room {
  size_t named;
  size_t grey;
};
constexpr Room kWholePage = {20, 300};
constexpr Room kSmallPanel = {10, 60};

// A coefficient that is not zero somewhere on the path.
struct Track {
  int64_t index = 0;
  size_t entry = 0;  // The first fit that uses it.
  double peak = 0;   // Its largest size.
};

// The positions in `fit.indices` of one output's coefficients.
std::pair<size_t, size_t> Block(const Fit& fit, int64_t output, int64_t features) {
  const auto position = [&](int64_t index) {
    return std::lower_bound(fit.indices.begin(), fit.indices.end(), index) - fit.indices.begin();
  };
  return {position(output * features), position((output + 1) * features)};
}

// By merging, so time and memory follow the non-zeros and not the number of features.
std::vector<Track> Tracks(const Model& model, int64_t output) {
  std::vector<Track> tracks;
  std::vector<Track> merged;
  for (size_t k = 0; k < model.path.size(); ++k) {
    const Fit& fit = model.path[k];
    auto old = tracks.begin();
    for (auto [i, end] = Block(fit, output, model.encoding.features); i < end; ++i) {
      while (old != tracks.end() && old->index < fit.indices[i]) merged.push_back(*old++);
      const bool is_known = old != tracks.end() && old->index == fit.indices[i];
      Track& track = merged.emplace_back(is_known ? *old++ : Track{fit.indices[i], k});
      track.peak = std::max(track.peak, std::abs(fit.values[i]));
    }
    merged.insert(merged.end(), old, tracks.end());
    tracks.swap(merged);
    merged.clear();
  }
  return tracks;
}

// Puts the `named` first. Half are the first to enter, which does not depend on a column's units;
// half are the largest, which the eye picks out. The rest follow by falling size.
void Rank(std::vector<Track>& tracks, size_t named) {
  const auto middle = tracks.begin() + named / 2;
  std::partial_sort(tracks.begin(), middle, tracks.end(), [](const Track& a, const Track& b) {
    return std::tie(a.entry, b.peak, a.index) < std::tie(b.entry, a.peak, b.index);
  });
  std::sort(middle, tracks.end(), [](const Track& a, const Track& b) {
    return std::tie(b.peak, a.index) < std::tie(a.peak, b.index);
  });
}

// From the last lambda at which it is still zero.
std::vector<plot::Sample> Line(const Model& model, const Track& track) {
  std::vector<plot::Sample> samples;
  for (size_t k = std::max<size_t>(track.entry, 1) - 1; k < model.path.size(); ++k) {
    samples.push_back(
        {PathCoordinate(model, model.path[k]), Coefficient(model.path[k], track.index)});
  }
  return samples;
}

class PathPainter {
 public:
  explicit PathPainter(const Model& model) : model_(model), feature_name_(model.encoding) {}

  plot::Figure Draw() {
    const int64_t outputs = std::max<int64_t>(1, std::ssize(model_.path.front().intercept));
    plot::Figure figure = {.columns = outputs == 2 || outputs == 4 ? 2U : 3U};
    for (int64_t output = 0; output < std::min(outputs, kMostClasses); ++output) {
      plot::Chart chart = Panel(output, outputs == 1 ? kWholePage : kSmallPanel);
      if (outputs > 1) Shrink(chart, "Class " + OutputName(model_, output));
      figure.panels.push_back(std::move(chart));
    }
    figure.note = "Coefficients are in the data's units.";
    if (named_ < used_) figure.note += " The first to enter and the largest are named.";
    if (drawn_ < used_) {
      figure.note +=
          fmt::format(" Grey lines are {} of the other {}: the largest, and an even sample.",
                      drawn_ - named_, used_ - named_);
    }
    if (outputs > 1) figure.note += " The top axis counts the non-zero ones.";
    if (outputs > kMostClasses) {
      figure.note += fmt::format(" The first {} of {} classes are shown.", kMostClasses, outputs);
    }
    return figure;
  }

 private:
  plot::Chart Panel(int64_t output, Room room) {
    const int64_t features = model_.encoding.features;
    plot::Chart chart = LambdaChart(model_);
    chart.y.label = "Coefficient";
    chart.key = plot::Key::kEndLabels;
    plot::Series zero = {.look = plot::Look::kFaintLine};
    for (const Fit& fit : model_.path) {
      const auto [begin, end] = Block(fit, output, features);
      chart.top_marks.push_back({PathCoordinate(model_, fit), std::to_string(end - begin)});
      zero.samples.push_back({PathCoordinate(model_, fit), 0});
    }
    chart.series = {zero};

    std::vector<Track> tracks = Tracks(model_, output);
    // Among many lines, fewer names read better.
    const size_t named = tracks.size() <= room.named ? tracks.size() : room.named * 2 / 3 + 1;
    Rank(tracks, named);
    // A bare index beside an axis would read as a value.
    const char* prefix = model_.encoding.kind == InputKind::kSparse ? "feature " : "";
    for (size_t i = 0; i < named; ++i) {
      const int64_t feature = tracks[i].index % features;
      chart.series.push_back({.name = prefix + feature_name_(feature),
                              .samples = Line(model_, tracks[i]),
                              .style = styles_.emplace(feature, styles_.size()).first->second});
    }
    const size_t others = tracks.size() - named;
    const size_t grey = std::min(others, room.grey);
    const size_t largest = grey / 3;
    for (size_t i = 0; i < grey; ++i) {
      const size_t place =
          i < largest ? i : largest + (i - largest) * (others - largest) / (grey - largest);
      chart.series.push_back({"", Line(model_, tracks[named + place]), plot::Look::kFaintLine});
    }
    used_ += tracks.size();
    named_ += named;
    drawn_ += named + grey;
    return chart;
  }

  static void Shrink(plot::Chart& chart, std::string title) {
    chart.title = std::move(title);
    chart.top_label.clear();
    chart.width = 230;
    chart.height = 170;
  }

  const Model& model_;
  const FeatureNames feature_name_;
  std::map<int64_t, size_t> styles_;  // A feature looks the same in every panel.
  size_t used_ = 0;
  size_t named_ = 0;
  size_t drawn_ = 0;
};

}  // namespace

plot::Figure PathFigure(const Model& model) { return PathPainter(model).Draw(); }

}  // namespace nadir::cli
