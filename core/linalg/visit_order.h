// The order in which an algorithm visits rows or coordinates. A seed gives the same order on every
// platform, which the standard library's distributions do not.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nadir {

enum class Order {
  kCyclic,    // 0, 1, 2, ...
  kShuffled,  // Each once in a pass, in a new order every time.
  kRandom     // Independent, even draws.
};

// The order that a value of --order names.
Order OrderNamed(const std::optional<std::string>& name, Order otherwise);

class VisitOrder {
 public:
  // Visits 0, ..., count - 1, with count below 2^31.
  VisitOrder(Order order, int64_t count, uint64_t seed);

  // The next `count` visits, valid until the next call.
  std::span<const int32_t> NextPass();

 private:
  Order order_;
  uint64_t state_;
  std::vector<int32_t> visits_;
};

}  // namespace nadir
