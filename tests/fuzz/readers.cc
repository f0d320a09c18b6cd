// Any bytes give a sound dataset or a refusal. The first byte chooses the options, and the rest is
// the file, then after each "====" its .bim, its .fam and a response file.
#include <absl/strings/str_split.h>

#include <array>
#include <fstream>

#include "client/io/read.h"
#include "tests/fuzz/fuzz.h"

namespace nadir {

void Fuzz(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto choice = static_cast<uint8_t>(bytes[0]);
  const std::vector<std::string> parts = absl::StrSplit(std::string(bytes.substr(1)), "====");
  constexpr std::array kFiles = {"input", "input.bim", "input.fam", "response"};
  for (size_t k = 0; k < kFiles.size(); ++k) {
    std::remove(kFiles[k]);
    if (k < parts.size()) std::ofstream(kFiles[k]) << parts[k];
  }

  ReadOptions options;
  constexpr std::array kFormats = {"csv", "tsv", "table", "libsvm", "npy", "mtx", "bed"};
  if (choice % 8 != 0) options.format = kFormats[choice % 8 - 1];
  if ((choice & 8) != 0) options.header = (choice & 16) != 0;
  if ((choice & 64) != 0) options.text_columns = {"a"};
  if ((choice & 128) != 0) options.decimal = ',';
  if (parts.size() >= kFiles.size()) options.response_path = kFiles.back();
  const absl::StatusOr<Input> input = ReadInput(kFiles[0], options);
  if (Accepted(input.status())) RequireOk(CheckStructure(input->dataset));
}

}  // namespace nadir
