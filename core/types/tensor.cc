#include "core/types/tensor.h"

#include <algorithm>
#include <cmath>

namespace nadir {

int64_t Size(const Values& values) {
  return std::visit([](auto span) -> int64_t { return std::ssize(span); }, values);
}

double At(const Values& values, int64_t index) {
  return std::visit([&](auto span) -> double { return span[index]; }, values);
}

int64_t CountEntries(std::span<const int64_t> shape) {
  constexpr int64_t kMost = int64_t{1} << 56;
  if (shape.empty() || shape.size() > Tensor::kMaxAxes) return -1;
  int64_t count = 1;
  for (const int64_t length : shape) {
    if (length < 0 || length > kMost / std::max<int64_t>(count, 1)) return -1;
    count *= length;
  }
  return count;
}

bool Tensor::IsSound() const { return CountEntries(shape) == size(); }

bool Tensor::HasShape(std::initializer_list<int64_t> wanted) const {
  return std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(),
                    [](int64_t length, int64_t asked) { return asked < 0 || length == asked; });
}

bool Tensor::IsFinite() const {
  return std::visit(
      [](auto span) {
        return std::all_of(span.begin(), span.end(), [](auto v) { return std::isfinite(v); });
      },
      values);
}

const Tensor* Annex::Find(std::string_view name) const {
  const auto found = arrays.find(name);
  return found == arrays.end() ? nullptr : &found->second;
}

std::span<const std::string> Annex::Texts(std::string_view name) const {
  const auto found = texts.find(name);
  return found == texts.end() ? std::span<const std::string>() : found->second;
}

}  // namespace nadir
