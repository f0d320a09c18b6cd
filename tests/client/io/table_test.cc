#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <random>

#include "client/io/source.h"
#include "tests/client/io/files.h"

namespace nadir {
namespace {

using namespace std::string_view_literals;
using testing::Not;
using TableTest = FileTest;
using Cases = std::vector<std::pair<std::string_view, std::string_view>>;

constexpr std::string_view kClean = "dose,town,y\n1200.5,Zürich,1\n-2,Oslo,0\n3.25,Oslo,1\n";
constexpr std::string_view kCleanShown =
    "dose town y / 1200.5 [Zürich] 1 / -2 [Oslo] 0 / 3.25 [Oslo] 1";

TEST_F(TableTest, EveryWayOfSavingGivesTheSameTable) {
  for (const std::string_view file : std::vector<std::string_view>{
           kClean,
           "\ufeffdose,town,y\r\n1200.5,Zürich,1\r\n-2,Oslo,0\r\n3.25,Oslo,1",
           "dose,town,y\r1200.5,Zürich,1\r-2,Oslo,0\r3.25,Oslo,1\r",
           "dose\ttown\ty\n1200.5\tZürich\t1\n-2\tOslo\t0\n3.25\tOslo\t1\n",
           "dose|town|y\n1200.5|Zürich|1\n-2|Oslo|0\n3.25|Oslo|1\n",
           "  dose town   y\n1200.5 Zürich 1\n    -2 Oslo   0\n  3.25 Oslo   1\n",
           "dose;town;y\n1.200,5;Zürich;1\n-2;Oslo;0\n3,25;Oslo;1\n",
           "sep=;\ndose;town;y\n1\u202f200,5;Zürich;1\n\u22122;Oslo;0\n3,25;Oslo;1\n",
           R"("dose","town","y"
"1,200.5","Zürich","1"
"-2","Oslo","0"
"3.25","Oslo","1")",
           "dose, town , y\n1.2005e3, Zu\u0308rich , +1\n-2.0, Oslo\u00a0, 0\n３．２５, Oslo, 1\n",
           "dose,town,y,\n\n1200.5,Zürich,1,\n,,,\n-2,Oslo,0,\n  \n3.25,Oslo,1,\n\n\n",
           "Trial 4\nRows:,3\n\ndose,town,y\n1200.5,Zürich,1\n-2,Oslo,0\n3.25,Oslo,1\n",
           "Trial 4,,\n,,\ndose,town,y\n1200.5,Zürich,1\n-2,Oslo,0\n3.25,Oslo,1\n",
           "# Trial 4\n# dose,town,y\n1200.5,Zürich,1\n-2,Oslo,0\n3.25,Oslo,1\n",
           "dose,town,y\nmg,,-\n1200.5,Zürich,1\n-2,Oslo,0\n3.25,Oslo,1\n",
           ",dose,town,y\n0,1200.5,Zürich,1\n1,-2,Oslo,0\n2,3.25,Oslo,1\n",
           R"("dose" "town" "y"
"1" 1200.5 "Zürich" 1
"2" -2 "Oslo" 0
"3" 3.25 "Oslo" 1)",
           "dose,town,y\n\"$1,200.50\",Zürich,1\n($2.00),Oslo,0\n$3.25,Oslo,1\n",
           "dose;town;y\n1200,5 €;Zürich;1\n2,00- €;Oslo;0\n3,25 €;Oslo;1\n",
       }) {
    EXPECT_EQ(Read(file), kCleanShown) << file;
  }
}

TEST_F(TableTest, ReadsCellsAndHeaders) {
  for (const auto& [file, shown] : Cases{
           {"1,2.5\n3,4\n", "V1 V2 / 1 2.5 / 3 4"},
           {"a,1\nb,2\n", "V1 V2 / [a] 1 / [b] 2"},
           {"0,1,2\n0.5,1.5,2\n", "0 1 2 / 0.5 1.5 2"},
           {"x,y\n-,\n1,2\n3,4\n", "x y / _ _ / 1 2 / 3 4"},
           {"y\n1,5\n2,25\n", "y / 1.5 / 2.25"},
           {"x,x,\n1,2,3\n", "x x.1 V3 / 1 2 3"},
           {"x,t\n,a\nNA,\n-,NA\n1,\"NA\"\n2,None\n",
            "x t / _ [a] / _ _ / _ _ / 1 [NA] / 2 [None]"},
           {"t,x\n\"a, \"\"b\"\"\nc\",1\n5\" nail,2\n", "t x / [a, \"b\"\nc] 1 / [5\" nail] 2"},
           {"x;y\n1'234.5;1\n", "x y / 1234.5 1"},
           {"x,y\n5%,1\n7.5%,2\n", "x y / 5 1 / 7.5 2"},
           {"x,y\n0.1,1e-320\n0.30000000000000004,2\n", "x y / 0.1 1e-320 / 0.30000000000000004 2"},
           // The stray cell stays, among plainly spelt numbers, for the encoder to name.
           {"x;y\n<0,5;1,5\n2,5;2\n3,5;3\n", "x y / [<0,5] 1.5 / [2.5] 2 / [3.5] 3"},
           {"x,y\n<1,<2\n3,4\n5,6\n", "x y / [<1] [<2] / [3] [4] / [5] [6]"},
           {"<1,2.5,1,3\n2,3,4,5\n3,4,5,6\n", "V1 V2 V3 V4 / [<1] 2.5 1 3 / [2] 3 4 5 / [3] 4 5 6"},
           {"y,0.5,1.5,2.5\n2,3,4,5\n3,4,5,6\n", "y 0.5 1.5 2.5 / 2 3 4 5 / 3 4 5 6"},
       }) {
    EXPECT_EQ(Read(file), shown) << file;
  }
}

TEST_F(TableTest, ADecimalCommaIsNotTakenForTheSeparator) {
  for (const char separator : {';', '\t', '|'}) {
    std::string rows;
    std::string shown;
    for (int row = 0; row < 40; ++row) {
      rows += fmt::format("P{0}{1}west{1}1,5\n", row, separator);
      shown += fmt::format(" / [P{}] [west] 1.5", row);
    }
    const std::string top = fmt::format("patient{0}ward{0}dose\nP{0}east{0}\n", separator);
    EXPECT_EQ(Read(top + rows), "patient ward dose / [P] [east] _" + shown);
    EXPECT_EQ(Read(fmt::format("Trial 4\n{}{}", top, rows)), Read(top + rows));
    EXPECT_EQ(Read(rows), "V1 V2 V3" + shown);
  }
  EXPECT_EQ(Read("x,tags,y\n1,3;4,0\n2,5;6,1\n"), "x tags y / 1 [3;4] 0 / 2 [5;6] 1");
}

TEST_F(TableTest, NumbersThatMayBeNamesAreNotTakenForData) {
  for (const std::string_view file : {
           "400,410,425\n0.1,0.5,0.2\n0.2,0.4,0.1\n0.3,0.2,0.6\n",
           "id,900.5,700.5,400.5\na,0.1,0.2,0.3\nb,0.2,0.4,0.5\nc,0.3,0.5,0.6\n",
           "1990,1995,2000\n11,52,23\n21,43,14\n31,25,66\n",
           "1,2,3\n1.1,2.5,0.2\n0.2,1.4,3.1\n2.3,0.2,1.6\n",
           "1,2,3,4,5,6,7,8\n3,9,4,1,7,0,2,8\n",
       }) {
    EXPECT_THAT(Read(file), HasSubstr("line 1 holds numbers in order")) << file;
    for (const bool header : {false, true}) {
      EXPECT_THAT(Read(file, {.header = header}), Not(HasSubstr("refused"))) << file;
    }
  }
  for (const std::string_view file : {
           "1,2,3\n4,5,6\n7,8,9\n10,11,12\n",
           "1,2,3\n4,0,6\n",
           "1.5,20,300\n1.7,25,280\n1.2,22,310\n1.6,19,290\n",
       }) {
    EXPECT_THAT(Read(file), testing::StartsWith("V1 V2 V3 / 1")) << file;
  }
}

TEST_F(TableTest, RefusalsNameThePlaceAndTheCause) {
  for (const auto& [file, message] : Cases{
           {"", "data.csv: is empty"},
           {"x,y\n", "a header but no rows"},
           {"x,y\n1,2\n3\n4,5\n", "line 3, column 2: the row has 1 cell"},
           {"x,y\n1,2\n3,4,5\n6,7\n", "line 3, column 3: the row has 3 cells"},
           {"x,y\n1,a\n2,\"b\n3,c\n", "line 3, column 3: the quote"},
           {"x,y\n1,é\xe9\n", "line 2, column 4: the byte 0xE9 is not UTF-8 text; save"},
           {"\xff\xfex\0\n\0"sv, "line 1, column 1: the byte 0xFF is not UTF-8"},
           {"x\0\n\0"sv, "the byte 0x00"},
           {"PK\x03\x04", "save the sheet as CSV"},
           {"x;y\n1.234;1\n2.345;2\n", "line 2, column 'x': '1.234' could have a decimal mark"},
           {"x;y\n1,5;1\n2,5;2\n3.5;3\n", "line 4, column 'x': '3.5' has another decimal mark"},
           {"x,y\n5%,1\n0.07,2\n", "line 3, column 'x': '0.07' has another unit"},
           {"0,1,2\n1,0,1\n", "pass --header or --no-header"},
           {"t,x\na,1\nb,2\nTotal,3\n", "line 4: 'Total' starts"},
           {"t,x\na,1\nb,2\nAverage,1.5\n", "line 4: 'Average' starts"},
       }) {
    EXPECT_THAT(Read(file), HasSubstr(message)) << file;
  }
  EXPECT_THAT(Shown(ReadInput(Path("absent.csv"))), HasSubstr("absent.csv: cannot be read"));
  EXPECT_THAT(Shown(ReadInput(Path(""))), HasSubstr("is a folder"));
  EXPECT_THAT(Read(kClean, {.format = "xlsx"}), HasSubstr("--format: 'xlsx'"));
}

TEST_F(TableTest, OptionsSettleWhatIsAmbiguous) {
  EXPECT_EQ(Read("x;y\n1.234;1\n", {.decimal = '.'}), "x y / 1.234 1");
  EXPECT_EQ(Read("x;y\n1.234;1\n", {.decimal = ','}), "x y / 1234 1");
  EXPECT_EQ(Read("0,1,2\n1,0,1\n", {.header = true}), "0 1 2 / 1 0 1");
  EXPECT_EQ(Read("0,1,2\n1,0,1\n", {.header = false}), "V1 V2 V3 / 0 1 2 / 1 0 1");
  EXPECT_EQ(Read("id,y\n007,1\n7,2\n", {.text_columns = {"id"}}), "id y / [007] 1 / [7] 2");
}

TEST_F(TableTest, NotesTellOfEveryGuess) {
  EXPECT_EQ(Notes(kClean), "");
  EXPECT_EQ(Notes("x,y\n1,2\n\n3,4\n,\n,\n"), "");
  for (const auto& [file, note] : Cases{
           {"Trial 4\n\nx,y\n1,2\n", "above line 3 is skipped as a title"},
           {"x,y\nkg,cm\n1,2\n3,4\n", "line 2 is skipped as a row of units"},
           {"x,y\n,\n1,2\n", "empty cells are skipped, the first on line 2"},
           {"x,y\n1,2\n\n,\n3,4\n", "empty cells are skipped, the first on line 4"},
           {",x\na,1\nb,2\n", "left out as row names"},
           {"x,y\n(5),1\n7,2\n", "'(5)' is -5 in column 'x'"},
           {"t,y\nNA,1\nEU,2\n", "'NA' is read as missing"},
           {"t,y\nOslo,1\noslo,2\n", "'Oslo' and 'oslo' are two levels"},
       }) {
    EXPECT_THAT(Notes(file), HasSubstr(note));
  }
}

TEST_F(TableTest, ReadsGzipAndRefusesItCutShort) {
  gzFile file = gzopen(Path("data.csv.gz").c_str(), "wb");
  gzwrite(file, kClean.data(), kClean.size());
  gzclose(file);
  const std::string packed = Load("data.csv.gz");
  EXPECT_EQ(Read(packed), kCleanShown);
  EXPECT_THAT(Read(packed.substr(0, packed.size() - 4)), HasSubstr("cut short"));
}

TEST_F(TableTest, StopsUnpackingAtItsLimit) {
  const std::string zeros(5 << 20, '0');
  gzFile file = gzopen(Path("bomb.gz").c_str(), "wb");
  gzwrite(file, zeros.data(), zeros.size());
  gzclose(file);
  EXPECT_EQ(io::Source::Open(Path("bomb.gz"), zeros.size())->bytes().size(), zeros.size());
  EXPECT_THAT(io::Source::Open(Path("bomb.gz"), 3 << 20).status().ToString(),
              HasSubstr("gives over 3 MiB"));
}

TEST_F(TableTest, ReadsStandardInput) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  ASSERT_EQ(write(ends[1], kClean.data(), kClean.size()), std::ssize(kClean));
  close(ends[1]);
  const int kept = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  EXPECT_EQ(Shown(ReadInput("-")), kCleanShown);
  dup2(kept, STDIN_FILENO);
  close(kept);
  close(ends[0]);
}

// Several megabytes, so that threads share it and quoted line breaks cross their borders.
TEST_F(TableTest, ALargeTableKeepsItsValuesOrderAndLines) {
  constexpr int kRows = 60'000;
  std::mt19937 random(1);
  std::string file = "x,id,remark,late\r\n";
  std::string shown = "x id remark late";
  std::vector<int64_t> lines;
  int64_t line = 2;
  for (int row = 0; row < kRows; ++row) {
    const double x = std::normal_distribution<>()(random);
    const auto id = random() % kRows;
    const std::string remark = fmt::format("first\n{},2,3,4\n5,6,7,8\nlast", random() % 5);
    const std::string late = row == kRows - 1 ? "word" : fmt::format("0{}", row % 3);
    const bool blank = random() % 10 == 0;
    file += fmt::format("{},p{},\"{}\",{}\r\n{}", x, id, remark, late, blank ? "\r\n" : "");
    shown += fmt::format(" / {} [p{}] [{}] [{}]", x, id, remark, late);
    lines.push_back(line);
    line += blank ? 5 : 4;
  }
  const auto input = ReadInput(Save("large.csv", file));
  ASSERT_TRUE(Shown(input) == shown);
  EXPECT_TRUE(std::ranges::equal(input->dataset.lines, lines));
  EXPECT_THAT(Read(file + "1,2\r\n"), HasSubstr(fmt::format("line {}, column 3", line)));
}

}  // namespace
}  // namespace nadir
