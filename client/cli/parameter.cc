#include "client/cli/parameter.h"

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <cmath>

#include "core/types/status.h"

namespace nadir::cli {
namespace {

std::vector<std::string> SplitList(const std::string& text) {
  const std::vector<std::string> pieces = absl::StrSplit(text, ',');
  std::vector<std::string> items;
  for (const std::string& piece : pieces) {
    if (!items.empty() && items.back().ends_with('\\')) {
      items.back().back() = ',';
      items.back() += piece;
    } else {
      items.emplace_back(absl::StripLeadingAsciiWhitespace(piece));
    }
  }
  return items;
}

absl::Status Store(const std::string& /*text*/, bool& value) {
  value = true;
  return absl::OkStatus();
}

absl::Status Store(const std::string& text, std::string& value) {
  value = text;
  return absl::OkStatus();
}

absl::Status Store(const std::string& text, double& value) {
  if (absl::SimpleAtod(text, &value) && std::isfinite(value)) return absl::OkStatus();
  return Invalid("'{}' is not a finite number; write one as 0.5 or 1e-6", text);
}

absl::Status Store(const std::string& text, int64_t& value) {
  if (absl::SimpleAtoi(text, &value)) return absl::OkStatus();
  constexpr double kLargestExact = 0x1p53;
  double number = 0;  // Such as 1e6.
  if (!absl::SimpleAtod(text, &number) || number != std::trunc(number)) {
    return Invalid("'{}' is not a whole number", text);
  }
  if (std::abs(number) > kLargestExact) return Invalid("{} is too large", text);
  value = static_cast<int64_t>(number);
  return absl::OkStatus();
}

template <class T>
absl::Status Store(const std::string& text, std::optional<T>& value) {
  return Store(text, value.emplace());
}

template <class T>
absl::Status Store(const std::string& text, std::vector<T>& values) {
  for (const std::string& item : SplitList(text)) {
    NADIR_RETURN_IF_ERROR(Store(item, values.emplace_back()));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Assign(const Parameter& parameter, const std::string& text) {
  const auto& choices = parameter.choices;
  if (!choices.empty() && !absl::c_linear_search(choices, text)) {
    return Invalid("'{}' is not one of {}", text, fmt::join(choices, ", "));
  }
  return std::visit([&](auto* value) { return Store(text, *value); }, parameter.slot);
}

}  // namespace nadir::cli
