#include "tests/client/cli/fixture.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

namespace nadir::testing {
namespace {

namespace fs = std::filesystem;

std::string DesignCsv() {
  std::string csv = "a,b,c,y\n";
  for (int row = 0; row < 8; ++row) {
    const auto sign = [&](int bit) { return (row >> bit) % 2 == 0 ? 1 : -1; };
    const int a = 10 * sign(0), b = sign(1), c = sign(2);
    csv += fmt::format("{},{},{},{}\n", a, b, c, 10 + 3 * sign(0) - 2 * b + 0.25 * c + 0.5 * b * c);
  }
  return csv;
}

}  // namespace

CommandTest::CommandTest() {
  std::string name = fs::temp_directory_path() / "nadir-command-XXXXXX";
  root_ = mkdtemp(name.data());
  folder_ = root_ / "work";
  fs::create_directory(folder_);
  Write("design.csv", DesignCsv());
}

CommandTest::~CommandTest() { fs::remove_all(root_); }

std::unique_ptr<Process> CommandTest::Start(const std::string& arguments,
                                            Process::Output output) const {
  return std::make_unique<Process>(fmt::format("exec env TERM=xterm NADIR_SERVER='{}' '{}' {}",
                                               server_, NADIR_PROGRAM, arguments),
                                   folder_, output);
}

Ended CommandTest::Shell(const std::string& command) const {
  return Process(fmt::format("export NADIR_SERVER='{}'; nadir() {{ '{}' \"$@\"; }}; {}", server_,
                             NADIR_PROGRAM, command),
                 folder_)
      .Finish();
}

std::string CommandTest::Output(const std::string& arguments, int code) const {
  const Ended ended = Nadir(arguments);
  EXPECT_EQ(ended.code, code) << "nadir " << arguments << '\n' << ended.err;
  return ended.out;
}

Json CommandTest::JsonOf(const std::string& arguments, int code) const {
  return Json::parse(Output(arguments + " --json", code));
}

std::string CommandTest::Refusal(const std::string& arguments) const {
  const std::set<std::string> before = Files();
  const Ended ended = Nadir(arguments);
  EXPECT_EQ(ended.code, 2) << "nadir " << arguments << '\n' << ended.err;
  EXPECT_EQ(ended.out, "") << "nadir " << arguments;
  EXPECT_EQ(Files(), before) << "nadir " << arguments;
  return ended.err;
}

void CommandTest::Write(const std::string& name, const std::string& content) const {
  std::ofstream(folder_ / name) << content;
}

std::string CommandTest::Read(const std::string& name) const {
  return (std::ostringstream() << std::ifstream(folder_ / name).rdbuf()).str();
}

std::set<std::string> CommandTest::Files() const {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder_)) names.insert(entry.path().filename());
  return names;
}

void CommandTest::WriteNoisy(int rows, int columns) const {
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  std::string csv;
  for (int j = 1; j <= columns; ++j) csv += fmt::format("x{},", j);
  csv += "y\n";
  std::vector<double> x(columns);
  for (int i = 0; i < rows; ++i) {
    const double shared = normal(random);
    for (double& value : x) value = shared + normal(random);
    csv += fmt::format("{:.5f},{:.5f}\n", fmt::join(x, ","), 2 * x[0] - x[1] + normal(random));
  }
  Write("noisy.csv", csv);
}

std::string CommandTest::EndlessJob() const {
  WriteNoisy(300, 300);
  return "lasso noisy.csv --target y --algorithm fista --path 10000 --lambda-min-ratio 1e-9 "
         "--tol 1e-10 --max-iterations 1e9 --threads 1";
}

std::vector<std::string> Lines(const std::string& text) {
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

Rows SplitCsv(const std::string& text) {
  Rows rows;
  for (const std::string& line : Lines(text)) rows.push_back(absl::StrSplit(line, ','));
  return rows;
}

double ScoreOf(const Json& report, const std::string& source, const std::string& measure) {
  for (const Json& score : report.at("scores")) {
    if (score.at("source") == source && score.at("measure") == measure) return score.at("value");
  }
  ADD_FAILURE() << "no " << source << ' ' << measure << " in " << report;
  return 0;
}

}  // namespace nadir::testing
