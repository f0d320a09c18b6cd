#include "plot/network.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "plot/panel.h"
#include "plot/style.h"
#include "plot/text.h"

namespace nadir::plot {
namespace {

constexpr size_t kMostBoxed = 60;  // So many nodes have their names on them; more are dots.
constexpr size_t kMostLabels = 160;
constexpr double kWidestName = 110;
constexpr double kSmallTextSize = 10;

// What is drawn of a network, with its nodes numbered afresh.
struct Excerpt {
  std::vector<std::string> names;
  std::vector<Link> links;  // The strongest first.
};

// The strongest three links a node, and each node's own strongest. Among dots, none without a link.
Excerpt Select(const Network& network) {
  std::vector<Link> links = network.links;
  std::ranges::stable_sort(links, std::greater(), [](const Link& l) { return std::abs(l.weight); });
  const size_t nodes = network.names.size();
  std::vector<bool> is_linked(nodes);
  for (const Link& link : links) is_linked[link.first] = is_linked[link.second] = true;
  const size_t most = std::clamp<size_t>(3 * std::ranges::count(is_linked, true), 100, 20'000);
  Excerpt excerpt;
  std::vector<size_t> numbers(nodes);
  for (size_t node = 0; node < nodes; ++node) {
    numbers[node] = excerpt.names.size();
    if (is_linked[node] || nodes <= kMostBoxed) excerpt.names.push_back(network.names[node]);
  }
  is_linked.assign(nodes, false);
  for (const auto& [first, second, weight] : links) {
    if (excerpt.links.size() >= most && is_linked[first] && is_linked[second]) continue;
    is_linked[first] = is_linked[second] = true;
    excerpt.links.push_back({numbers[first], numbers[second], weight});
  }
  return excerpt;
}

// Blue and solid if positive, red and dashed if negative; paler and thinner if weak.
struct LinkStyle {
  double strongest;
  double widest;

  Stroke Of(double weight) const {
    constexpr std::array<std::string_view, 3> kBlues = {"#a3cbe3", "#529fcb", "#0072b2"};
    constexpr std::array<std::string_view, 3> kReds = {"#efbb94", "#e29152", "#d55e00"};
    const double share = strongest > 0 ? std::abs(weight) / strongest : 0;
    const size_t shade = (share > 0.15 ? 1 : 0) + (share > 0.4 ? 1 : 0);
    const double width = widest * (0.12 + 0.88 * share);
    return weight < 0 ? Stroke{kReds[shade], width, "6 3"} : Stroke{kBlues[shade], width};
  }
};

Box BoxAround(Point center, double width, double height) {
  return {center.x - width / 2, center.y - height / 2, center.x + width / 2, center.y + height / 2};
}

bool Overlap(const Box& a, const Box& b, double margin) {
  return a.left < b.right + margin && b.left < a.right + margin && a.top < b.bottom + margin &&
         b.top < a.bottom + margin;
}

void AddBoxedNames(const Excerpt& excerpt, std::span<const Point> places, Panel& panel) {
  for (size_t node = 0; node < places.size(); ++node) {
    const std::string name = Shortened(excerpt.names[node], kLabelSize, kWidestName);
    const Box box = BoxAround(places[node], TextWidth(name, kLabelSize) + 12, 22);
    panel.svg.AddBox(box, "#f6f6f6", {kGrey});
    panel.svg.AddText(places[node], name, {.size = kLabelSize, .anchor = Anchor::kMiddle});
    panel.extent = Around(panel.extent, box);
  }
}

// Names the nodes with the most weight first, where there is room. Returns how many.
size_t AddDots(const Excerpt& excerpt, std::span<const Point> places, double radius, Panel& panel) {
  for (const Point& place : places) {
    panel.svg.AddCircle(place, radius, kInk, {kNoColor});
    panel.extent = Around(panel.extent, BoxAround(place, 2 * radius, 2 * radius));
  }
  std::vector<double> totals(places.size());
  for (const auto& [first, second, weight] : excerpt.links)
    totals[first] += std::abs(weight), totals[second] += std::abs(weight);
  std::vector<size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t node) { return totals[node]; });
  const double margin = places.size() > kMostLabels ? 8 : 0;
  constexpr double kHeight = kSmallTextSize + 1;
  std::vector<Box> taken;
  for (size_t k = 0; k < order.size() && taken.size() < kMostLabels; ++k) {
    const std::string name = Shortened(excerpt.names[order[k]], kSmallTextSize, kWidestName);
    const double width = TextWidth(name, kSmallTextSize) + 2;
    const Point at = places[order[k]];
    const Point reach = {radius + 1 + width / 2, radius + 1 + kHeight / 2};
    for (const Point center : {Point{at.x + reach.x, at.y},
                               {at.x - reach.x, at.y},
                               {at.x, at.y - reach.y},
                               {at.x, at.y + reach.y}}) {
      const Box box = BoxAround(center, width, kHeight);
      const auto touches = [&](const Box& other) { return Overlap(box, other, margin); };
      const auto covers = [&](Point dot) { return Overlap(box, BoxAround(dot, 0, 0), radius); };
      if (std::ranges::any_of(taken, touches) || std::ranges::any_of(places, covers)) continue;
      panel.svg.AddBox(box, kPaper);
      panel.svg.AddText(center, name, {.size = kSmallTextSize, .anchor = Anchor::kMiddle});
      panel.extent = Around(panel.extent, taken.emplace_back(box));
      break;
    }
  }
  return taken.size();
}

void AddLinkKey(const std::string& name, const LinkStyle& style, Panel& panel) {
  const double y = panel.extent.bottom + 26;
  panel.svg.AddText({0, y}, name, {.size = kTickTextSize});
  double x = TextWidth(name, kTickTextSize) + 14;
  for (const double share : {1.0, 0.25, -0.25, -1.0}) {
    const std::string value = fmt::format("{:+.2g}", share * style.strongest);
    panel.svg.AddLine({x, y}, {x + 33, y}, style.Of(share * style.strongest));
    panel.svg.AddText({x + 39, y}, value, {.size = kTickTextSize});
    x += 39 + TextWidth(value, kTickTextSize) + 14;
  }
  panel.extent = Around(panel.extent, {0, y, x, y + 10});
}

// The pixels of a unit of PlaceNodes.
double Unit(const Excerpt& excerpt, std::span<const Point> places) {
  double reach = 1;
  for (const Point& place : places) reach = std::max({reach, place.x, place.y});
  if (places.size() > kMostBoxed)
    return std::clamp(45 * std::sqrt(static_cast<double>(places.size())), 700.0, 1600.0) / reach;
  double widest = 0;
  for (const std::string& name : excerpt.names)
    widest = std::max(widest, std::min(TextWidth(name, kLabelSize), kWidestName));
  return std::max(widest + 18, std::min(90.0, 520 / reach));
}

}  // namespace

std::string RenderSvg(const Network& network) {
  const Excerpt excerpt = Select(network);
  const size_t nodes = excerpt.names.size();
  std::vector<Point> places = PlaceNodes(nodes, excerpt.links);
  const double unit = Unit(excerpt, places);
  const double indent = nodes > kMostBoxed ? 0 : unit / 2;
  for (Point& place : places) place = {indent + unit * place.x, unit * place.y};

  Panel panel{.extent = {.right = 420}};
  const LinkStyle style{excerpt.links.empty() ? 0 : std::abs(excerpt.links[0].weight),
                        nodes > kMostBoxed ? std::clamp(unit / 5, 1.5, 4.0) : 8};
  for (auto link = excerpt.links.rbegin(); link != excerpt.links.rend(); ++link)
    panel.svg.AddLine(places[link->first], places[link->second], style.Of(link->weight));
  size_t named = nodes;
  if (nodes > kMostBoxed) {
    named = AddDots(excerpt, places, std::clamp(unit / 5, 1.2, 3.5), panel);
  } else {
    AddBoxedNames(excerpt, places, panel);
  }
  if (!excerpt.links.empty()) AddLinkKey(network.weight_name, style, panel);

  std::string note = network.links.empty() ? "There is no edge. " : "";
  if (excerpt.links.size() < network.links.size()) {
    note += fmt::format("The strongest {} of {} edges are drawn. ", excerpt.links.size(),
                        network.links.size());
  }
  if (nodes < network.names.size())
    note += fmt::format("Left out for having no edge: {} of {} nodes. ",
                        network.names.size() - nodes, network.names.size());
  if (named < nodes) note += fmt::format("Named, where there is room: {}.", named);
  return Page({network.title, network.subtitle, note}, {&panel, 1});
}

}  // namespace nadir::plot
