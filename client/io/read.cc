#include "client/io/read.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "client/io/cells.h"
#include "client/io/formats.h"

namespace nadir {
namespace io {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view magic;
  std::string_view what;
  std::string_view remedy;
};

constexpr std::string_view kSaveAsCsv = "save the table as CSV (UTF-8)";
constexpr std::string_view kSaveAsPng = "save it as PNG, TIFF or JPEG";
constexpr std::string_view kUnpack = "unpack it, or pipe it in and give - as the input";

constexpr std::array<ForeignFormat, 18> kForeignFormats = {{
    {"PK\x03\x04", "a workbook (.xlsx, .ods) or a zip archive (.zip, .npz)",
     "save the sheet as CSV (UTF-8), or unpack the archive"},
    {"\xd0\xcf\x11\xe0", "an Excel workbook", kSaveAsCsv},
    {"PAR1\x15", "a Parquet file", kSaveAsCsv},
    {"ARROW1\0"sv, "an Arrow or Feather file", kSaveAsCsv},
    {"\x89HDF", "an HDF5 file", "save the array as .npy"},
    {"MATLAB 5.0 MAT", "a MATLAB file", kSaveAsCsv},
    {"RDX3\n", "an R workspace", "save the table with write.csv"},
    {"X\n\0\0"sv, "an R object", "save the table with write.csv"},
    {"$FL2", "an SPSS file", kSaveAsCsv},
    {"<stata_dta>", "a Stata file", kSaveAsCsv},
    {"SQLite format 3", "a SQLite database", kSaveAsCsv},
    {"%PDF-", "a PDF document", kSaveAsCsv},
    {"GIF87a", "a GIF image", kSaveAsPng},
    {"GIF89a", "a GIF image", kSaveAsPng},
    {"\0\0\0\x0cjP"sv, "a JPEG 2000 image", kSaveAsPng},
    {"BZh91AY", "compressed with bzip2", kUnpack},
    {"\xfd"
     "7zXZ",
     "compressed with xz", kUnpack},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", kUnpack},
}};

// In lower case, and looking past .gz.
std::string ExtensionOf(const std::string& name) {
  std::filesystem::path path = absl::AsciiStrToLower(name);
  if (path.extension() == ".gz") path.replace_extension();
  return path.extension();
}

// PLINK's users name a set by any of its files, or by what their names share.
std::string ResolvePlinkName(const std::string& path) {
  std::filesystem::path bed = path;
  std::error_code error;
  if (bed.extension() == ".bim" || bed.extension() == ".fam") {
    bed.replace_extension(".bed");
  } else if (path != "-" && !std::filesystem::exists(path, error)) {
    bed += ".bed";
  }
  return std::filesystem::exists(bed, error) ? bed.string() : path;
}

absl::StatusOr<std::string> DetectFormat(const Source& source) {
  const std::string extension = ExtensionOf(source.name());
  if (source.bytes().starts_with(kNpyMagic)) return "npy";
  if (source.bytes().starts_with(kBedMagic)) return "bed";
  if (LooksLikeMatrixMarket(source.text())) return "mtx";
  for (const auto& [magic, what, remedy] : kForeignFormats) {
    if (source.bytes().starts_with(magic)) return source.Error("is {}; {}", what, remedy);
  }
  for (const std::string_view picture : {".bmp", ".webp", ".heic", ".heif", ".avif", ".jxl"}) {
    if (extension == picture) return source.Error("is a {} image; {}", picture, kSaveAsPng);
  }
  if (LooksLikeImage(source)) return "image";
  for (const std::string_view format : {"csv", "tsv", "libsvm", "npy", "mtx", "bed"}) {
    if (extension == fmt::format(".{}", format)) return std::string(format);
  }
  const bool libsvm =
      extension == ".svm" || extension == ".svmlight" || LooksLikeLibsvm(source.text());
  return libsvm ? "libsvm" : "table";
}

absl::StatusOr<Input> ReadFormat(const Source& source, const TableOptions& options) {
  const std::string format = options.format.value_or("");
  if (format == "csv" || format == "tsv" || format == "table") return ReadTable(source, options);
  if (format == "libsvm") return ReadLibsvm(source);
  if (format == "npy") return ReadNpy(source, options.allows_channels);
  if (format == "image") return ReadImage(source);
  if (format == "mtx") return ReadMatrixMarket(source);
  if (format == "bed") return ReadPlink(source);
  return Invalid(
      "--format: {} is not a format; use csv, tsv, table, libsvm, npy, mtx, bed or image",
      Quoted(format));
}

}  // namespace

absl::StatusOr<Input> ReadSource(const Source& source, TableOptions options) {
  if (!options.format) {
    NADIR_ASSIGN_OR_RETURN(options.format, DetectFormat(source));
  }
  NADIR_ASSIGN_OR_RETURN(Input input, ReadFormat(source, options));
  if (source.gzipped()) input.description += ", gzip";
  return input;
}

}  // namespace io

absl::StatusOr<Input> ReadInput(const std::string& path, const ReadOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    return Invalid("--decimal: must be . or ,");
  }
  if (path == "-" && options.response_path == "-") {
    return Invalid("--y: standard input already gives the data; put the response in a file");
  }
  const std::string file =
      options.format.value_or("bed") == "bed" ? io::ResolvePlinkName(path) : path;
  NADIR_ASSIGN_OR_RETURN(const io::Source source, io::Source::Open(file));
  NADIR_ASSIGN_OR_RETURN(Input input, io::ReadSource(source, {options}));
  input.files.insert(input.files.begin(), file);
  if (options.response_path) NADIR_RETURN_IF_ERROR(io::JoinResponse(options, input));
  const Dataset& dataset = input.dataset;
  const int64_t width = dataset.IsTable() ? std::ssize(dataset.columns) : dataset.MatrixColumns();
  if (std::min(dataset.rows, width) < 1 || std::max(dataset.rows, width) > kMaxDimension) {
    return source.Error("has {} and {}; each must be from 1 to {}", Counted(dataset.rows, "row"),
                        Counted(width, "column"), kMaxDimension);
  }
  return input;
}

}  // namespace nadir
