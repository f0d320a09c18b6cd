// Markup, as a type of its own. Text becomes markup only by being escaped, so a name that a user
// chose cannot be put in a page as anything but text.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

#include "plot/text.h"

namespace nadir {

class Html {
 public:
  Html() = default;
  // NOLINTBEGIN: both convert implicitly.
  template <std::convertible_to<std::string_view> Text>
  Html(const Text& text) : markup_(plot::XmlText(text)) {}
  Html(std::integral auto count) : markup_(std::to_string(count)) {}
  // NOLINTEND

  // For markup of our own making.
  static Html Trusted(std::string markup) {
    Html html;
    html.markup_ = std::move(markup);
    return html;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

// Fills each {} of a literal with markup, or with escaped text.
template <size_t Length, class... Parts>
Html Markup(const char (&pattern)[Length], const Parts&... parts) {
  return Html::Trusted(fmt::format(fmt::runtime(pattern), Html(parts).markup()...));
}

inline Html TableRow(std::initializer_list<Html> cells) {
  Html row;
  for (const Html& cell : cells) row += Markup("<td>{}</td>", cell);
  return Markup("<tr>{}</tr>\n", row);
}

inline Html Table(std::string_view id, std::initializer_list<Html> headings, const Html& rows) {
  Html head;
  for (const Html& heading : headings) head += Markup("<th>{}</th>", heading);
  return Markup(
      "<div class=\"wide\"><table id=\"{}\"><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table>"
      "</div>\n",
      id, head, rows);
}

}  // namespace nadir
