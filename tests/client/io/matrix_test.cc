#include <fmt/core.h>

#include <array>
#include <random>

#include "tests/client/io/files.h"

namespace nadir {
namespace {

using namespace std::string_view_literals;

template <class T>
std::string Npy(std::string_view type, std::string_view shape, const std::vector<T>& values,
                bool fortran = false) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
                                         type, fortran ? "True" : "False", shape);
  return fmt::format(
      "{}{:117}\n{}", "\x93NUMPY\x01\x00\x76\x00"sv, header,
      std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
}

class MatrixTest : public FileTest {
 protected:
  // Nothing in the name tells the format.
  std::string Read(std::string_view bytes, const ReadOptions& options = {}) const {
    return FileTest::Read(bytes, options, "data");
  }
  std::string ReadMarket(std::string_view rest) const {
    return Read("%%MatrixMarket matrix " + std::string(rest));
  }
};

TEST_F(MatrixTest, ReadsLibsvm) {
  EXPECT_EQ(Read("+1 1:0.5 3:2\n-1\n-1 3:1 2:4"), "label / 0:0.5 2:2 1 / -1 / 1:4 2:1 -1");
  EXPECT_EQ(Read("\ufeff# top\r\n2 qid:7 1:1 # doc:3\r\n\r\n0\tqid:8\t2:1e-3 \r\n"),
            "label qid / 0:1 2 7 / 1:0.001 0 8");
  EXPECT_EQ(Read("spam 1:1\nham 2:1\n"), "label / 0:1 [spam] / 1:1 [ham]");
  EXPECT_EQ(Read("1:1 2:3\n2:1\n"), "0:1 1:3 / 1:1");
  const auto input = ReadInput(Save("zero", "1 2:5\n0 0:3\n"));
  ASSERT_EQ(Shown(input), "label / 2:5 1 / 0:3 0");
  EXPECT_EQ(std::get<SparseMatrix>(input->dataset.matrix).first_index, 0);
  EXPECT_EQ(input->dataset.MatrixColumns(), 3);
  EXPECT_EQ(input->dataset.response, "label");
}

TEST_F(MatrixTest, RefusesMalformedLibsvm) {
  EXPECT_THAT(Read("1 1:1\n1 2:1 1:1 2:3\n"), HasSubstr("line 2: index 2 occurs twice"));
  EXPECT_THAT(Read("1 1:1\n1 1:1 2:x\n"), HasSubstr("line 2, column 7: '2:x' needs a number"));
  EXPECT_THAT(Read("1 1:1 -2:1\n"), HasSubstr("line 1, column 7: '-2:1' is not INDEX:VALUE"));
  EXPECT_THAT(Read("1 1:1 3000000000:1\n"), HasSubstr("has an index above"));
  EXPECT_THAT(Read("1,2 1:1\n"), HasSubstr("give each row one label"));
}

TEST_F(MatrixTest, ALargeLibsvmFileKeepsItsValuesAndOrder) {
  std::mt19937 random(2);
  std::string file;
  std::string shown = "label";
  for (int row = 0; row < 30'000; ++row) {
    file += fmt::format("{}", row);
    shown += " /";
    for (auto index = random() % 40; index < 100; index += 1 + random() % 40) {
      const double value = std::normal_distribution<>()(random);
      file += fmt::format(" {}:{}", index + 1, value);
      shown += fmt::format(" {}:{}", index, value);
    }
    file += row % 7 == 0 ? " # a:b\n# c:d\n" : "\n";
    shown += fmt::format(" {}", row);
  }
  EXPECT_TRUE(Read(file) == shown);
}

TEST_F(MatrixTest, ReadsNpyOfEachTypeAndOrder) {
  EXPECT_EQ(Read(Npy<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 0.1})), "1 2 3 / 4 5 0.1");
  EXPECT_EQ(Read(Npy<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 6}, true)), "1 3 5 / 2 4 6");
  EXPECT_EQ(Read(Npy<int64_t>("<i8", "(2,)", {-3, 16'777'217})), "-3 / 16777217");
  EXPECT_EQ(Read(Npy<uint8_t>("|u1", "(1, 2)", {0, 255})), "0 255");
  EXPECT_EQ(Read(Npy<uint8_t>(">i2", "(2,)", {1, 2, 255, 254})), "258 / -2");
  EXPECT_EQ(Read(Npy<uint16_t>("<f2", "(3,)", {0x3e00, 0xc000, 0x7e00})), "1.5 / -2 / _");
  EXPECT_EQ(Read(Npy<char32_t>("<U2", "(2,)", {U'é', 0, U'n', U'o'})), "V1 / [é] / [no]");
  const auto input = ReadInput(Save("single.npy", Npy<float>("<f4", "(1, 2)", {1.5, 2})));
  ASSERT_EQ(Shown(input), "1.5 2");
  EXPECT_TRUE(std::holds_alternative<std::span<const float>>(
      std::get<DenseMatrix>(input->dataset.matrix).values));
}

TEST_F(MatrixTest, RefusesMalformedNpy) {
  EXPECT_THAT(Read(Npy<double>("<f8", "(1, 1, 1)", {1})), HasSubstr("has 3 dimensions"));
  EXPECT_THAT(Read(Npy<double>("<c16", "(1,)", {1, 2})), HasSubstr("type '<c16'"));
  EXPECT_THAT(Read(Npy<double>("|O", "(1,)", {1})), HasSubstr("type '|O'"));
  const std::string whole = Npy<double>("<f8", "(2,)", {1, 2});
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(Read(whole.substr(0, size)), HasSubstr("refused: ")) << size;
  }
}

TEST_F(MatrixTest, ReadsMatrixMarket) {
  EXPECT_EQ(ReadMarket("coordinate real general\r\n% note\r\n2 3 3\r\n2 3 1.5\r\n1 2 -1\r\n2 1 4"),
            "1:-1 / 0:4 2:1.5");
  EXPECT_EQ(ReadMarket("coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n"), "0:1 1:1 / 0:1");
  EXPECT_EQ(ReadMarket("coordinate integer skew-symmetric\n2 2 1\n2 1 3\n"), "1:-3 / 0:3");
  EXPECT_EQ(ReadMarket("array real general\n2 2\n1\n2\n3\n4\n"), "1 3 / 2 4");
  EXPECT_EQ(ReadMarket("array real symmetric\n2 2\n1\n2\n3\n"), "1 2 / 2 3");
  EXPECT_EQ(ReadMarket("array real skew-symmetric\n3 3\n1\n2\n3\n"), "0 -1 -2 / 1 0 -3 / 2 3 0");
}

TEST_F(MatrixTest, ALongMatrixMarketFileIsTheSameInAnyOrderAndLayout) {
  constexpr int kRows = 60'000;
  const std::string head = "coordinate real general\n60000 2 120000\n";
  std::string by_rows = head;
  std::array<std::string, 2> columns;
  for (int row = 1; row <= kRows; ++row) {
    for (const int column : {1, 2}) {
      const std::string value = row % 1000 == 0 ? "NA" : std::to_string(row % 97) + ".25";
      by_rows += std::to_string(row) + " " + std::to_string(column) + " " + value + "\n";
      columns[column - 1] += "  " + std::to_string(row) + "\t " + std::to_string(column) + "  " +
                             value + (row % 5000 == 0 ? " \r\n\r\n% note\r\n" : "\r\n");
    }
  }
  const std::string shown = ReadMarket(by_rows);
  EXPECT_THAT(shown.substr(0, 40), HasSubstr("0:1.25 1:1.25 / 0:2.25 1:2.25 / "));
  EXPECT_TRUE(ReadMarket(head + columns[1] + columns[0]) == shown);
  by_rows.back() = 'x';
  EXPECT_THAT(ReadMarket(by_rows), HasSubstr("line 120002"));
}

TEST_F(MatrixTest, RefusesMalformedMatrixMarket) {
  const auto read = [&](const std::string& rest) {
    return ReadMarket("coordinate real general\n" + rest);
  };
  EXPECT_THAT(read("2 2 1\n1 3 1\n"), HasSubstr("line 3, column 3: '3' must be"));
  EXPECT_THAT(read("2 2 2\n1 1 1\n1 1 2\n"), HasSubstr("line 4: row 1, column 1 is given twice"));
  EXPECT_THAT(read("2 2 2\n1 1 1\n"), HasSubstr("ends after 1 of its 2 entries"));
  EXPECT_THAT(read("2 2 1\n1 1 1\n2 2 1\n"), HasSubstr("line 4, column 1: '2' follows"));
  EXPECT_THAT(read("2000000000 2 1\n1 1 1\n"), HasSubstr("rows empty"));
  EXPECT_THAT(ReadMarket("array real general\n90000 90000\n1\n"), HasSubstr("calls for"));
  EXPECT_THAT(ReadMarket("coordinate complex general\n"), HasSubstr("'complex' must be"));
}

TEST_F(MatrixTest, JoinsTheResponseRowByRow) {
  const auto join = [&](std::string_view y, std::optional<std::string> target = {}) {
    return Read(Npy<double>("<f8", "(2, 1)", {5, 6}),
                {.response_path = Save("y", y), .target = std::move(target)});
  };
  EXPECT_EQ(join("1\n2\n"), "y / 5 1 / 6 2");
  EXPECT_EQ(join(Npy<double>("<f8", "(1, 2)", {1, 2})), "y / 5 1 / 6 2");
  EXPECT_EQ(join("event\nyes\nno\n"), "event / 5 [yes] / 6 [no]");
  EXPECT_EQ(join("w,out\n1,2\n3,4\n", "out"), "w out / 5 1 2 / 6 3 4");
  EXPECT_THAT(join("w,out\n1,2\n3,4\n"), HasSubstr("--target, one of w, out"));
  EXPECT_THAT(join("1\n2\n3\n"), HasSubstr("has 3 rows"));
  EXPECT_EQ(Read("x\n5\n6\n", {.response_path = Save("y", "w,out\n1,2\n3,4\n"), .target = "out"}),
            "x out / 5 2 / 6 4");
  EXPECT_EQ(Read("0 1:5\n0 1:6\n", {.response_path = Save("y", "1\n2\n")}), "y / 0:5 1 / 0:6 2");
}

TEST_F(MatrixTest, AFirstLabelThatRecursLateIsNoHeader) {
  std::string labels;
  for (int row = 0; row < 300; ++row) labels += fmt::format("class{}\n", row % 299);
  EXPECT_THAT(
      Read(Npy("<f8", "(300,)", std::vector<double>(300)), {.response_path = Save("y", labels)}),
      testing::StartsWith("y / 0 [class0] / 0 [class1]"));
}

class PlinkTest : public FileTest {
 protected:
  PlinkTest() {
    Save("set.bed", "\x6c\x1b\x01\x38\x07");
    Save("set.bim", "1\trs1\t0\t100\tA\tG\r\n2\t.\t0\t200\tT\tC\r\n");
    Save("set.fam", "f 007 0 0 1 2\nf 7 0 0 2 0\ng 8 0 0 1 1\n");
  }
  std::string Join(std::string_view y) const {
    return Shown(ReadInput(Path("set.bed"), {.response_path = Save("y.txt", y)}));
  }
};

TEST_F(PlinkTest, KeepsCallsPackedUnderAnyNameOfTheSet) {
  for (const char* name : {"set.bed", "set.fam", "set"}) {
    const auto input = ReadInput(Path(name));
    ASSERT_EQ(Shown(input), "FID IID phenotype / [f] [007] 2 / [f] [7] _ / [g] [8] 1");
    const auto& matrix = std::get<GenotypeMatrix>(input->dataset.matrix);
    EXPECT_TRUE(std::ranges::equal(matrix.calls, std::vector{0x38, 0x07}));
    EXPECT_TRUE(std::ranges::equal(matrix.markers, std::vector{"rs1"sv, "2:200"sv}));
    EXPECT_TRUE(std::ranges::equal(matrix.alleles, std::vector{"A/G"sv, "T/C"sv}));
    EXPECT_EQ(input->files, std::vector({Path("set.bed"), Path("set.bim"), Path("set.fam")}));
  }
}

TEST_F(PlinkTest, JoinsTheResponseOnIds) {
  const std::string rows = " / [f] [007] 1.5 / [f] [7] _ / [g] [8] 2.5";
  EXPECT_EQ(Join("FID IID bmi\ng 8 2.5\nh 9 4\nf 007 1.5\n"), "FID IID bmi" + rows);
  EXPECT_EQ(Join("#IID\tbmi\n8\t2.5\n7\t-9\n007\t1.5\n"), "FID IID bmi" + rows);
  EXPECT_EQ(Join("g 8 2.5\nf 007 1.5\n"), "FID IID V3" + rows);
  EXPECT_THAT(Join("IID,bmi\n8,1\n8,2\n"), HasSubstr("line 3: the id '8' is on line 2 too"));
  EXPECT_THAT(Join("IID,bmi\na,1\nb,2\n"), HasSubstr("has none of the ids"));
}

TEST_F(PlinkTest, RefusesFilesThatDoNotBelongTogether) {
  Save("set.bim", "1 rs1 0 100 A G\n");
  EXPECT_THAT(Shown(ReadInput(Path("set.bed"))), HasSubstr("has 5 bytes, but the 3 people"));
  Save("set.bim", "1 rs1 0 100 A G\n1 rs2 0 200 A\n");
  EXPECT_THAT(Shown(ReadInput(Path("set.bed"))), HasSubstr("set.bim: line 2, column 14"));
  EXPECT_THAT(Read("\x6c\x1b\x01\x38", {}, "alone.bed"), HasSubstr("alone.bim beside it"));
}

}  // namespace
}  // namespace nadir
