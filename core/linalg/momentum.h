// Nesterov's sequence s'^2 = (1 - s') s^2 + q s', from s = 1. A step looks ahead by the share
// b = s (1 - s) / (s^2 + s') of the last one.
#pragma once

#include <cmath>

namespace nadir {

class Momentum {
 public:
  void Restart() { share_ = 1; }

  // The next b, for q = mu / L. FISTA has q = 0.
  double Next(double q = 0) {
    const double square = share_ * share_;
    const double pull = q - square;
    const double next = (pull + std::sqrt(pull * pull + 4 * square)) / 2;
    const double momentum = share_ * (1 - share_) / (square + next);
    share_ = next;
    return momentum;
  }

 private:
  double share_ = 1;
};

}  // namespace nadir
