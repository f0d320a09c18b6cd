// Ctrl-C as a request to stop.
#pragma once

#include <csignal>
#include <stop_token>
#include <thread>
#include <vector>

namespace nadir::cli {

// While it lives, the first of `signals` requests a stop rather than ending the process. A later
// one ends it after all. Only one may live at a time.
class Interrupt {
 public:
  explicit Interrupt(std::vector<int> signals = {SIGINT});
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  std::stop_token token() const { return source_.get_token(); }
  bool requested() const { return source_.stop_requested(); }

 private:
  void Listen(const std::stop_token& ending);
  void Handle(void (*handler)(int)) const;

  std::vector<int> signals_;
  std::stop_source source_;
  std::jthread listener_;
};

}  // namespace nadir::cli
