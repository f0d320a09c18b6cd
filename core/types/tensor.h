// Arrays of numbers, and the named ones that travel with a dataset, a model or a point.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace nadir {

// Numbers in the precision that they came in. NaN means missing.
using Values = std::variant<std::span<const double>, std::span<const float>>;

int64_t Size(const Values& values);
double At(const Values& values, int64_t index);

// An array in C order. Copies share its numbers, which never change.
struct Tensor {
  static constexpr size_t kMaxAxes = 8;

  std::vector<int64_t> shape;
  Values values;
  std::shared_ptr<const void> owner;  // Null when something else keeps the numbers alive.

  // T is double or float. Without a shape, it is a vector.
  template <class T>
  static Tensor Of(std::vector<T> numbers, std::vector<int64_t> shape = {}) {
    if (shape.empty()) shape = {std::ssize(numbers)};
    auto owner = std::make_shared<const std::vector<T>>(std::move(numbers));
    return {std::move(shape), std::span<const T>(*owner), owner};
  }

  int64_t size() const { return Size(values); }
  double operator[](int64_t index) const { return At(values, index); }
  // Empty if the numbers have the other precision.
  template <class T>
  std::span<const T> As() const {
    const auto* numbers = std::get_if<std::span<const T>>(&values);
    return numbers != nullptr ? *numbers : std::span<const T>();
  }

  // It has 1 to kMaxAxes axes, which multiply to its size.
  bool IsSound() const;
  // A negative entry of `wanted` matches any length.
  bool HasShape(std::initializer_list<int64_t> wanted) const;
  bool IsFinite() const;
};

// The product of the axes; -1 if one is negative, their number is wrong, or it is over 2^56.
int64_t CountEntries(std::span<const int64_t> shape);

// Named arrays and lists of byte strings. Each problem's page in the docs lists its own.
struct Annex {
  std::map<std::string, Tensor, std::less<>> arrays;
  std::map<std::string, std::vector<std::string>, std::less<>> texts;

  // Null where there is none.
  const Tensor* Find(std::string_view name) const;
  // Empty where there is none.
  std::span<const std::string> Texts(std::string_view name) const;
};

}  // namespace nadir
