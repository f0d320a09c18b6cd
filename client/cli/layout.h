// Text for people: aligned tables and wrapped paragraphs.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nadir::cli {

inline constexpr size_t kPageWidth = 100;

// Columns as wide as their widest cell. Every cell passes through Printable.
class TextTable {
 public:
  // One character a column: '<' aligns it to the left and '>' to the right.
  explicit TextTable(std::string alignment) : alignment_(std::move(alignment)) {}

  void AddRow(std::vector<std::string> cells);
  std::string Render(std::string_view indent = "") const;

 private:
  std::string alignment_;
  std::vector<std::vector<std::string>> rows_;
};

// Breaks `text` at spaces into lines of at most `width`, and starts all but the first with
// `indent`.
std::string Wrap(std::string_view text, size_t width, std::string_view indent = "");

// An indented line of help: `term`, then `meaning` wrapped from `column` on.
std::string Definition(std::string_view term, std::string_view meaning, size_t column = 30);

}  // namespace nadir::cli
