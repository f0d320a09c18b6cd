// Users' text in a picture: making it safe, measuring it and making it fit.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nadir::plot {

// `text` as the content of an XML element or attribute. Markup is escaped; control characters and
// the marks that reorder a line become escapes such as \x1b; bytes that are not UTF-8 become
// U+FFFD.
std::string XmlText(std::string_view text);

// About how wide XmlText(text) is drawn in Helvetica of `size`.
double TextWidth(std::string_view text, double size);

// `text`, with its middle replaced by an ellipsis if it is wider than `width`. Names that share a
// start, as the levels of a column do, stay distinct.
std::string Shortened(std::string_view text, double size, double width);

// `text` broken at spaces into lines that are no wider than `width`.
std::vector<std::string> Lines(std::string_view text, double size, double width);

}  // namespace nadir::plot
