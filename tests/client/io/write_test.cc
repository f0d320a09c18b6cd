#include <bit>
#include <cmath>
#include <filesystem>
#include <random>

#include "client/io/atomic_file.h"
#include "client/io/csv_writer.h"
#include "client/io/npy_writer.h"
#include "tests/client/io/files.h"

namespace nadir {
namespace {

namespace fs = std::filesystem;

class WriteTest : public FileTest {
 protected:
  // What `write` puts into the file "out".
  template <class Write>
  std::string Written(Write write) const {
    AtomicFile file = AtomicFile::Create(Path("out")).value();
    write(file.stream());
    EXPECT_EQ(file.Commit(), absl::OkStatus());
    return Load("out");
  }
  std::string WrittenCell(std::string_view text) const {
    return Written([&](std::FILE* stream) { CsvWriter(stream).AddText(text).EndRow(); });
  }
  static std::string Check(const std::string& path, const std::string& input = "") {
    return CheckOutputPath(path, {&input, 1}).ToString();
  }
};

TEST_F(WriteTest, NothingChangesUntilCommit) {
  const std::string path = Save("out", "old");
  {
    AtomicFile file = AtomicFile::Create(path).value();
    file.Write("new");
    std::fflush(file.stream());
    EXPECT_EQ(Load("out"), "old");
  }
  EXPECT_EQ(Load("out"), "old");
  EXPECT_EQ(WriteFileAtomically(path, "new"), absl::OkStatus());
  EXPECT_EQ(Load("out"), "new");
  EXPECT_EQ(CountFiles(), 1);
}

TEST_F(WriteTest, LinksAndPermissionsStay) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(Save("out", "old"), kPrivate);
  fs::create_symlink("out", Path("link"));
  EXPECT_EQ(WriteFileAtomically(Path("link"), "new"), absl::OkStatus());
  EXPECT_EQ(Load("out"), "new");
  EXPECT_TRUE(fs::is_symlink(Path("link")));
  EXPECT_EQ(fs::status(Path("out")).permissions(), kPrivate);
}

TEST_F(WriteTest, AnOutputNeverReplacesAnInput) {
  const std::string input = Save("data.csv", "x\n1\n");
  fs::create_symlink(input, Path("soft"));
  fs::create_hard_link(input, Path("hard"));
  for (const char* name : {"data.csv", "./data.csv", "soft", "hard"}) {
    EXPECT_THAT(Check(Path(name), input), HasSubstr("would replace the input"));
  }
  EXPECT_EQ(Check(Path("fresh"), input), "OK");
  EXPECT_EQ(CountFiles(), 3);
}

TEST_F(WriteTest, BadPathsAndFullDisksAreReported) {
  fs::create_symlink("loop", Path("loop"));
  EXPECT_THAT(Check(Path("absent/out")), HasSubstr("its folder does not exist"));
  EXPECT_THAT(Check(Path("")), HasSubstr("it is a folder"));
  EXPECT_THAT(Check(Path("loop")), HasSubstr("form a loop"));
  EXPECT_EQ(WriteFileAtomically("/dev/full", "x").code(), absl::StatusCode::kUnavailable);
}

TEST_F(WriteTest, TextIsNeverAFormula) {
  for (const std::string text : {"=1+1", "+A1", "-1+2", "@SUM(A1)", "-", "-inf", "--1", "-1e"}) {
    EXPECT_EQ(WrittenCell(text), "'" + text + "\n");
  }
  EXPECT_EQ(WrittenCell(" =1"), "\"' =1\"\n");
  EXPECT_EQ(WrittenCell("\t=1"), "\"'\t=1\"\n");
  EXPECT_EQ(WrittenCell("a;=1"), "\"a;=1\"\n");
  EXPECT_EQ(WrittenCell("a\",=1"), "\"a\"\",=1\"\n");
}

TEST_F(WriteTest, NumbersAndPlainTextAreLeftAlone) {
  for (const std::string text : {"-1", "+1", "-0.5", "-.5", "-1e-3", "a=b", "Zürich"}) {
    EXPECT_EQ(WrittenCell(text), text + "\n");
  }
  EXPECT_EQ(WrittenCell(""), "\"\"\n");
  EXPECT_EQ(
      Written([](std::FILE* stream) {
        CsvWriter(stream).AddNumber(-1.0).AddNumber(NAN).AddNumber(0.1F).AddInteger(-7).EndRow();
      }),
      "-1,,0.1,-7\n");
}

TEST_F(WriteTest, ATableReadsBackBitForBit) {
  std::mt19937_64 random(3);
  Dataset table{.rows = 1000};
  std::vector<double> numbers;
  std::vector<int32_t> codes;
  for (int row = 0; row < table.rows; ++row) {
    numbers.push_back(std::bit_cast<double>(random()));
    codes.push_back(static_cast<int32_t>(random() % 5) - 1);
    if (std::isnan(numbers.back())) codes.back() = 0;  // A row of empty cells is a blank row.
  }
  const auto levels = table.Own(std::vector<std::string>{"a,b", "say \"x\"", "two\nlines", "NA"});
  table.columns = {{"x, mm", Values(table.Own(numbers))}, {"t", Text{table.Own(codes), levels}}};
  Written([&](std::FILE* stream) { EXPECT_EQ(WriteCsv(table, stream), absl::OkStatus()); });
  EXPECT_EQ(Shown(ReadInput(Path("out"))), Shown(Input{.dataset = table}));
}

TEST_F(WriteTest, ALongTableKeepsItsRowsInOrder) {
  Dataset table{.rows = 300'001};
  std::vector<double> numbers(table.rows, NAN);
  std::string expected = "n\n";
  for (int row = 0; row < table.rows; ++row) {
    if (row % 7 != 0) numbers[row] = row + 0.5;
    expected += row % 7 != 0 ? std::to_string(row) + ".5\n" : "\"\"\n";
  }
  table.columns = {{"n", Values(table.Own(numbers))}};
  const auto write = [&](std::FILE* stream) { EXPECT_TRUE(WriteCsv(table, stream).ok()); };
  EXPECT_TRUE(Written(write) == expected);
}

TEST_F(WriteTest, NpyIsWhatNumpyWrites) {
  const auto written = [&](const std::vector<int64_t>& shape) {
    return Written([&](std::FILE* stream) {
      WriteNpyHeader(shape, stream);
      WriteNpyValues(std::vector{1.0, -2.0}, stream);
    });
  };
  const auto numpy = [](const std::string& shape) {
    std::string header = "{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + ", }";
    header.resize(117, ' ');
    return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header +
           std::string("\n\0\0\0\0\0\0\xf0\x3f\0\0\0\0\0\0\0\xc0", 17);
  };
  EXPECT_EQ(written({2}), numpy("(2,)"));
  EXPECT_EQ(written({1, 2, 1}), numpy("(1, 2, 1)"));
}

}  // namespace
}  // namespace nadir
