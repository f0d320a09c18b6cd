#include "plot/svg.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <array>
#include <cmath>

#include "plot/text.h"

namespace nadir::plot {
namespace {

constexpr double kHalfDigitHeight = 0.35;  // Of the size. Not every viewer has dominant-baseline.

std::string Pixels(double value) { return fmt::format("{}", std::round(value * 100) / 100); }

std::string PointList(std::span<const Point> points) {
  std::string list;
  for (const Point& point : points) {
    list += fmt::format("{}{},{}", list.empty() ? "" : " ", Pixels(point.x), Pixels(point.y));
  }
  return list;
}

std::string Paint(std::string_view fill, const Stroke& stroke) {
  std::string paint = fmt::format(R"(fill="{}")", fill);
  if (stroke.color == kNoColor) return paint;
  paint += fmt::format(R"( stroke="{}" stroke-width="{}")", stroke.color, Pixels(stroke.width));
  if (!stroke.dashes.empty()) paint += fmt::format(R"( stroke-dasharray="{}")", stroke.dashes);
  return paint;
}

std::string Place(const Box& box) {
  return fmt::format(R"(x="{}" y="{}" width="{}" height="{}")", Pixels(box.left), Pixels(box.top),
                     Pixels(box.width()), Pixels(box.height()));
}

std::string ViewBox(const Box& box) {
  return fmt::format(R"(viewBox="{} {} {} {}")", Pixels(box.left), Pixels(box.top),
                     Pixels(box.width()), Pixels(box.height()));
}

}  // namespace

void Svg::AddLine(std::span<const Point> points, const Stroke& stroke) {
  body_ +=
      fmt::format("<polyline points=\"{}\" {}/>\n", PointList(points), Paint(kNoColor, stroke));
}

void Svg::AddLine(Point from, Point to, const Stroke& stroke) {
  AddLine(std::array{from, to}, stroke);
}

void Svg::AddPolygon(std::span<const Point> corners, std::string_view fill, const Stroke& outline) {
  body_ += fmt::format("<polygon points=\"{}\" {}/>\n", PointList(corners), Paint(fill, outline));
}

void Svg::AddCircle(Point center, double radius, std::string_view fill, const Stroke& outline) {
  body_ += fmt::format("<circle cx=\"{}\" cy=\"{}\" r=\"{}\" {}/>\n", Pixels(center.x),
                       Pixels(center.y), Pixels(radius), Paint(fill, outline));
}

void Svg::AddBox(const Box& box, std::string_view fill, const Stroke& outline) {
  body_ += fmt::format("<rect {} {}/>\n", Place(box), Paint(fill, outline));
}

void Svg::AddImage(const Box& box, const std::string& png) {
  body_ += fmt::format(
      "<image xmlns:xlink=\"http://www.w3.org/1999/xlink\" {} style=\"image-rendering:pixelated\" "
      "xlink:href=\"data:image/png;base64,{}\"/>\n",
      Place(box), absl::Base64Escape(png));
}

void Svg::AddText(Point at, std::string_view text, const TextStyle& style,
                  std::string_view superscript) {
  if (text.empty()) return;
  body_ +=
      fmt::format(R"(<text x="{}" y="{}" font-size="{}" fill="{}")", Pixels(at.x),
                  Pixels(at.y + kHalfDigitHeight * style.size), Pixels(style.size), style.color);
  if (style.anchor == Anchor::kMiddle) body_ += R"( text-anchor="middle")";
  if (style.anchor == Anchor::kEnd) body_ += R"( text-anchor="end")";
  if (style.bold) body_ += R"( font-weight="bold")";
  if (style.upward) {
    body_ += fmt::format(" transform=\"rotate(-90 {} {})\"", Pixels(at.x), Pixels(at.y));
  }
  body_ += '>' + XmlText(text);
  if (!superscript.empty()) {
    body_ += fmt::format(R"(<tspan dy="{}" font-size="{}">{}</tspan>)", Pixels(-0.42 * style.size),
                         Pixels(kSuperscriptScale * style.size), XmlText(superscript));
  }
  body_ += "</text>\n";
}

void Svg::AddMoved(const Svg& part, Point offset) {
  body_ += fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", Pixels(offset.x),
                       Pixels(offset.y), part.body_);
}

// A nested picture hides what overflows it, and needs no id as a clipPath would.
void Svg::AddClipped(const Svg& part, const Box& window) {
  body_ += fmt::format("<svg {} {}>\n{}</svg>\n", Place(window), ViewBox(window), part.body_);
}

std::string Svg::Document(double width, double height, std::string_view title) const {
  const Box page = {0, 0, std::ceil(width), std::ceil(height)};
  return fmt::format(
      "{}xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" {} role=\"img\" "
      "font-family=\"Helvetica, Arial, 'Liberation Sans', sans-serif\" stroke-linejoin=\"round\">\n"
      "<title>{}</title>\n<rect {} fill=\"{}\"/>\n{}</svg>\n",
      kSvgOpening, page.right, page.bottom, ViewBox(page), XmlText(title), Place(page), kPaper,
      body_);
}

}  // namespace nadir::plot
