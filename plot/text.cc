#include "plot/text.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <utf8cpp/utf8.h>

#include <array>

#include "core/types/printable.h"

namespace nadir::plot {
namespace {

// Helvetica's advances from ' ' to '~', in hundredths of the size.
constexpr std::array<int, 95> kAdvances = {
    28, 28, 36, 56, 56, 89, 67, 19, 33,  33, 39, 58, 28, 33, 28, 28, 56, 56, 56, 56, 56, 56, 56, 56,
    56, 56, 28, 28, 58, 58, 58, 56, 102, 67, 67, 72, 72, 67, 61, 78, 72, 28, 50, 67, 56, 83, 72, 78,
    67, 78, 72, 67, 61, 72, 67, 94, 67,  67, 61, 28, 28, 28, 47, 56, 33, 56, 56, 50, 56, 56, 28, 56,
    56, 22, 22, 50, 22, 83, 56, 56, 56,  56, 33, 50, 28, 56, 50, 72, 50, 50, 50, 33, 26, 33, 58};
constexpr char32_t kEllipsis = U'…';
constexpr char32_t kFirstFullWidth = 0x2e80;

double Advance(char32_t c, double size) {
  if (c <= U'~') return size * kAdvances[c - U' '] / 100;
  return c >= kFirstFullWidth || c == kEllipsis ? size : 0.62 * size;
}

std::u32string Characters(std::string_view text) { return utf8::utf8to32(Printable(text)); }

}  // namespace

std::string XmlText(std::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"\ufffe", "\ufffd"},  // XML forbids these two.
                                               {"\uffff", "\ufffd"}});
}

double TextWidth(std::string_view text, double size) {
  double width = 0;
  for (const char32_t c : Characters(text)) width += Advance(c, size);
  return width;
}

std::string Shortened(std::string_view text, double size, double width) {
  if (TextWidth(text, size) <= width) return std::string(text);
  const std::u32string all = Characters(text);
  size_t head = 0;
  size_t tail = all.size();
  for (double used = Advance(kEllipsis, size); head < tail;) {
    const bool from_head = head <= all.size() - tail;
    used += Advance(all[from_head ? head : tail - 1], size);
    if (used > width) break;
    from_head ? ++head : --tail;
  }
  return utf8::utf32to8(all.substr(0, head) + kEllipsis + all.substr(tail));
}

std::vector<std::string> Lines(std::string_view text, double size, double width) {
  std::vector<std::string> lines;
  const std::vector<std::string> words = absl::StrSplit(std::string(text), ' ', absl::SkipEmpty());
  for (const std::string& word : words) {
    if (!lines.empty() && TextWidth(lines.back() + ' ' + word, size) <= width) {
      lines.back() += ' ' + word;
    } else {
      lines.push_back(Shortened(word, size, width));
    }
  }
  return lines;
}

}  // namespace nadir::plot
