// A cell read as people and spreadsheets write numbers: 1,234.5, 1.234,5, (12), $5 or 7%.
#pragma once

#include <optional>
#include <string_view>

namespace nadir::io {

// The cell's value under each decimal mark, where it has one.
struct Readings {
  explicit Readings(std::string_view text);

  const std::optional<double>& With(char mark) const { return mark == ',' ? comma : point; }
  bool IsNumber() const { return point || comma; }

  std::optional<double> point;  // 1,234.5
  std::optional<double> comma;  // 1.234,5
  // The mark that the cell must be using: '.' for 1.5, and none for 1.234 or 15.
  std::optional<char> proven_mark;
  std::string_view unit;           // A currency or percent sign, which the values leave out.
  bool accountants_minus = false;  // (12) or 12-.
};

}  // namespace nadir::io
