// A running job's progress on standard error.
#pragma once

#include <chrono>
#include <string>

#include "core/types/model.h"

namespace nadir::cli {

// On a terminal, one line that is redrawn, and erased at the end. Elsewhere, plain lines that grow
// rarer as the job goes on.
class ProgressLine {
 public:
  explicit ProgressLine(bool quiet);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  void Show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  bool quiet_;
  bool live_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_ = start_;  // Until then, only a tenth more of the job earns a line.
  Clock::time_point shown_ = start_;
  double fraction_shown_ = 0;
};

// " 42%  lambda 43/100  objective 0.3172  gap 4.1e-09  0.7 s"
std::string Describe(const Progress& progress);

}  // namespace nadir::cli
