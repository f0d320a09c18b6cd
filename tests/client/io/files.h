// A scratch folder for each test, and datasets as text that a test can compare.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "client/io/read.h"

namespace nadir {

using ::testing::HasSubstr;

class FileTest : public testing::Test {
 protected:
  FileTest();
  ~FileTest() override;

  std::string Path(const std::string& name) const { return folder_ + "/" + name; }
  // Returns the path.
  std::string Save(const std::string& name, std::string_view bytes) const;
  std::string Load(const std::string& name) const;
  int CountFiles() const;

  // Shown(ReadInput(...)) of a file that holds `bytes`.
  std::string Read(std::string_view bytes, const ReadOptions& options = {},
                   const std::string& name = "data.csv") const;
  // The same file's notes, one a line.
  std::string Notes(std::string_view bytes) const;

 private:
  std::string folder_;
};

// The names, and then each row after " / ". Text is in brackets, a missing cell is _, and a
// matrix's entries come first. An error is "refused: " and its message. Checks the structure.
std::string Shown(const absl::StatusOr<Input>& input);

}  // namespace nadir
