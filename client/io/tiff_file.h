// A TIFF file in memory, opened through libtiff, whose messages it keeps off the terminal.
#pragma once

#include <tiffio.h>

#include <string>
#include <string_view>

namespace nadir::io {

class TiffFile {
 public:
  // To read `bytes`, which must outlive it.
  explicit TiffFile(std::string_view bytes);
  // To write. Without `is_big`, it can hold 4 GB.
  explicit TiffFile(bool is_big);
  ~TiffFile();
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  // Null if it did not open.
  TIFF* get() const { return tiff_; }
  // The first since ForgetErrors, or empty.
  const std::string& error() const { return error_; }
  void ForgetErrors() { error_.clear(); }
  // What has been written. Call once, after TIFFFlush.
  std::string TakeWritten() { return std::move(written_); }

  // The tag's value, or the default that the format gives it, or 0.
  template <class T>
  T Field(uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_, tag, &value);
    return value;
  }

 private:
  void Open(const char* mode);

  std::string_view bytes_;
  std::string written_;
  uint64_t position_ = 0;
  std::string error_;
  TIFF* tiff_ = nullptr;
};

}  // namespace nadir::io
