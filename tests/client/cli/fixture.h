// The fixture of the command's tests: a scratch folder with data, and `nadir` run in it.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <set>
#include <string>
#include <vector>

#include "tests/client/cli/process.h"

namespace nadir::testing {

using Json = nlohmann::json;
using Rows = std::vector<std::vector<std::string>>;

// design.csv has orthogonal columns a = +-10, b = +-1 and c = +-1, and y = 10 + 0.3 a - 2 b +
// 0.25 c + e, with e = +-0.5 orthogonal to them all. So the lasso is a soft threshold: at lambda
// 0.5, a is 0.25, b is -1.5 and c is 0, and the mean squared residual is 0.8125.
inline constexpr const char* kLasso = "lasso design.csv --target y --lambda 0.5 --tol 1e-12";
inline constexpr double kLassoObjective = 0.8125 / 2 + 0.5 * (2.5 + 1.5);

class CommandTest : public ::testing::Test {
 protected:
  CommandTest();
  ~CommandTest() override;

  // `arguments` is shell text.
  std::unique_ptr<Process> Start(const std::string& arguments,
                                 Process::Output output = Process::Output::kPipes) const;
  Ended Nadir(const std::string& arguments) const { return Start(arguments)->Finish(); }
  Ended Shell(const std::string& command) const;

  // Each expects the exit code, and returns standard output.
  std::string Output(const std::string& arguments, int code = 0) const;
  Json JsonOf(const std::string& arguments, int code = 0) const;
  // Expects exit code 2, nothing on standard output and no new file. Returns the message.
  std::string Refusal(const std::string& arguments) const;

  void Write(const std::string& name, const std::string& content) const;
  std::string Read(const std::string& name) const;
  std::set<std::string> Files() const;

  // Writes noisy.csv: x1 to x`columns`, correlated, and y = 2 x1 - x2 + noise.
  void WriteNoisy(int rows, int columns) const;
  // "PROBLEM INPUT options" for a job that runs until it is stopped.
  std::string EndlessJob() const;

  std::filesystem::path root_;    // Holds `folder_`, and whatever Files() should not list.
  std::filesystem::path folder_;  // Where commands run.
  std::string server_;            // NADIR_SERVER.
};

// CSV without quoted cells.
Rows SplitCsv(const std::string& text);
std::vector<std::string> Lines(const std::string& text);
double ScoreOf(const Json& report, const std::string& source, const std::string& measure);

}  // namespace nadir::testing
