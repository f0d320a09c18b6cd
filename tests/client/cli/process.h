// A child process whose output a test can read while it runs.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

namespace nadir::testing {

struct Ended {
  int code = 0;  // As a shell gives it: 128 plus the signal, if one ended the process.
  std::string out;
  std::string err;
};

class Process {
 public:
  enum class Output { kPipes, kTerminal };  // A terminal takes both streams, into `out`.

  // Runs a shell command line in `folder`, with nothing on standard input.
  Process(const std::string& command, const std::string& folder, Output output = Output::kPipes);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills it if it still runs.
  ~Process();

  // Reads until a stream matches the regular expression, and returns the first group, else the
  // whole match. Empty if the process closes its streams first.
  std::string Await(const std::string& pattern);
  void Signal(int signal) const;
  Ended Finish();

 private:
  // False once both streams have ended.
  bool ReadMore();

  pid_t pid_ = -1;
  std::array<int, 2> streams_ = {-1, -1};
  Ended ended_;
};

}  // namespace nadir::testing
