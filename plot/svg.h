// Writing an SVG picture from shapes and text. It knows nothing of charts.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nadir::plot {

// In pixels from the top left corner.
struct Point {
  double x = 0;
  double y = 0;
};

struct Box {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  double width() const { return right - left; }
  double height() const { return bottom - top; }
};

inline constexpr std::string_view kInk = "#222222";
inline constexpr std::string_view kPaper = "#ffffff";
inline constexpr std::string_view kNoColor = "none";

struct Stroke {
  std::string_view color = kInk;
  double width = 1;
  std::string_view dashes;  // As stroke-dasharray; empty for a solid line.
};

inline constexpr double kSuperscriptScale = 0.75;

enum class Anchor { kStart, kMiddle, kEnd };

struct TextStyle {
  double size = 12;
  Anchor anchor = Anchor::kStart;
  std::string_view color = kInk;
  bool bold = false;
  bool upward = false;  // Turned to read from bottom to top.
};

// The picture has no script, style sheet, id or outside link, so it can stand alone or within a
// page, and any number can share one. Coordinates must be finite.
class Svg {
 public:
  void AddLine(std::span<const Point> points, const Stroke& stroke);
  void AddLine(Point from, Point to, const Stroke& stroke);
  void AddPolygon(std::span<const Point> corners, std::string_view fill, const Stroke& outline);
  void AddCircle(Point center, double radius, std::string_view fill, const Stroke& outline);
  void AddBox(const Box& box, std::string_view fill, const Stroke& outline = {kNoColor});
  // The bytes of a PNG file, which the picture then holds.
  void AddImage(const Box& box, const std::string& png);

  // `at` is level with the middle of the digits. `superscript` follows the text.
  void AddText(Point at, std::string_view text, const TextStyle& style,
               std::string_view superscript = "");

  // Another picture's shapes, moved by `offset`, or cut off at the edges of `window`.
  void AddMoved(const Svg& part, Point offset);
  void AddClipped(const Svg& part, const Box& window);

  // The whole <svg> element, on white. A screen reader speaks `title`.
  std::string Document(double width, double height, std::string_view title) const;

 private:
  std::string body_;
};

// How every Document starts.
inline constexpr std::string_view kSvgOpening = "<svg ";

}  // namespace nadir::plot
