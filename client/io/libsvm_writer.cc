#include "client/io/libsvm_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/types/status.h"
#include "core/types/wording.h"

namespace nadir {
namespace {

void Append(auto number, std::string& line) {
  std::array<char, 32> digits{};
  line.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

// A missing label is left out.
absl::Status AppendLabel(const Column& labels, int64_t row, std::string& line) {
  const auto* text = std::get_if<Text>(&labels.cells);
  if (text == nullptr) {
    const auto append = [&](auto values) {
      if (!std::isnan(values[row])) Append(values[row], line);
    };
    std::visit(append, std::get<Values>(labels.cells));
  } else if (text->codes[row] >= 0) {
    const std::string& label = text->levels[text->codes[row]];
    if (label.find_first_of(" \t\r\n:,#") != std::string::npos) {
      return Invalid("a LIBSVM label is one word without any of :,# and {} is not; write .csv",
                     Quoted(label));
    }
    line += label;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteLibsvm(const Dataset& features, const std::optional<Column>& labels,
                         std::FILE* stream) {
  constexpr int64_t kBlock = 256;  // Rows that are built together, a column at a time.
  std::vector<std::string> lines;
  for (int64_t first = 0; first < features.rows && std::ferror(stream) == 0; first += kBlock) {
    lines.assign(std::min(kBlock, features.rows - first), "");
    for (int64_t i = 0; labels && i < std::ssize(lines); ++i)
      NADIR_RETURN_IF_ERROR(AppendLabel(*labels, first + i, lines[i]));
    for (size_t j = 0; j < features.columns.size(); ++j) {
      const std::string key = fmt::format(" {}:", j + 1);
      const auto append = [&](auto values) {
        for (int64_t i = 0; i < std::ssize(lines); ++i) {
          const auto value = values[first + i];
          if (std::isnan(value))
            return Invalid("row {} has missing cells, which LIBSVM has not; write .csv",
                           first + i + 1);
          if (value != 0) Append(value, lines[i] += key);
        }
        return absl::OkStatus();
      };
      NADIR_RETURN_IF_ERROR(std::visit(append, std::get<Values>(features.columns[j].cells)));
    }
    for (std::string& line : lines) {
      line += line.empty() ? "1:0\n" : "\n";  // Readers skip a blank line.
      std::fwrite(line.data(), 1, line.size(), stream);
    }
  }
  return absl::OkStatus();
}

}  // namespace nadir
