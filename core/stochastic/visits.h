// The terms that a pass visits, and what each visit counts for.
#pragma once

#include "core/forms/finite_sum.h"
#include "core/linalg/visit_order.h"

namespace nadir {

// A term too heavy for one step is visited several times, with a share of its weight each time. So
// steps can suit the typical term, and stay unbiased. Terms of weight 0 are left out.
class Visits {
 public:
  // A visit takes on a load of at most `capacity`, where term i has weights[i] loads[i].
  Visits(const Array& weights, const Array& loads, double capacity, Order order, uint64_t seed);

  // For each term, its weight over its number of visits.
  const Array& shares() const { return shares_; }
  // The terms of the pass with this number. Valid until the next call.
  TermSpan OfPass(double pass);

 private:
  Order order_;
  uint64_t seed_;
  Array shares_;
  std::vector<int32_t> terms_;
  std::vector<int32_t> ordered_;
};

}  // namespace nadir
