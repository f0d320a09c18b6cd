#include "client/cli/layout.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "client/cli/console.h"

namespace nadir::cli {
namespace {

// A longer cell pushes its own row out of line, rather than widening every row.
constexpr size_t kWidestAlignedCell = 60;

// The terminal cells that `text` covers: fmt pads by them, and they never outnumber its bytes.
size_t DisplayWidth(std::string_view text) {
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

}  // namespace

void TextTable::AddRow(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back(std::move(cells));
}

std::string TextTable::Render(std::string_view indent) const {
  std::vector<size_t> widths(alignment_.size());
  for (const auto& row : rows_) {
    for (size_t j = 0; j < row.size(); ++j) {
      widths[j] = std::max(widths[j], std::min(DisplayWidth(row[j]), kWidestAlignedCell));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    std::string line(indent);
    for (size_t j = 0; j < row.size(); ++j) {
      line += alignment_[j] == '<' ? fmt::format("{:<{}}  ", row[j], widths[j])
                                   : fmt::format("{:>{}}  ", row[j], widths[j]);
    }
    absl::StripTrailingAsciiWhitespace(&line);
    text += line + '\n';
  }
  return text;
}

std::string Wrap(std::string_view text, size_t width, std::string_view indent) {
  const std::vector<std::string> words = absl::StrSplit(std::string(text), ' ');
  std::string wrapped;
  size_t used = 0;
  for (const std::string& word : words) {
    if (used > 0 && used + word.size() > width) {
      wrapped += fmt::format("\n{}", indent);
      used = 0;
    } else if (used > 0) {
      wrapped += ' ';
    }
    wrapped += word;
    used += word.size() + 1;
  }
  return wrapped;
}

std::string Definition(std::string_view term, std::string_view meaning, size_t column) {
  const std::string indent(column, ' ');
  return fmt::format("  {:<{}}{}{}\n", term, column - 2,
                     term.size() + 2 < column ? "" : '\n' + indent,
                     Wrap(meaning, kPageWidth - column, indent));
}

}  // namespace nadir::cli
