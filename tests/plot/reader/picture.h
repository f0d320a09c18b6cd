// An SVG file as an XML parser sees it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "plot/svg.h"

namespace nadir::plot {

struct Element {
  std::string name;
  std::map<std::string, std::string> attributes;
  std::string text;        // A superscript follows "^".
  bool is_series = false;  // It lies in the clipped area within a chart's axes.

  double Number(const std::string& attribute) const { return std::stod(attributes.at(attribute)); }
  std::vector<Point> Points() const;
};

class Picture {
 public:
  // Throws unless `xml` is well formed.
  explicit Picture(const std::string& xml);

  const std::vector<Element>& elements() const { return elements_; }
  std::vector<std::string> Texts() const;
  const Element& Text(const std::string& text) const;
  // The shapes of that name among the series, from the topmost down.
  std::vector<Element> Drawn(const std::string& name) const;

 private:
  std::vector<Element> elements_;
};

}  // namespace nadir::plot
