#include "client/io/tiff_file.h"

#include <array>
#include <cstdio>

namespace nadir::io {
namespace {

int KeepTiffError(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                  va_list arguments) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (auto& error = *static_cast<std::string*>(kept); error.empty()) error = text.data();
  return 1;
}

// The JPEG library only warns of damaged data.
int KeepTiffWarning(TIFF* tiff, void* kept, const char* module, const char* format,
                    va_list arguments) {
  if (module == nullptr || std::string_view(module) != "JPEGLib") return 1;
  return KeepTiffError(tiff, kept, module, format, arguments);
}

TiffFile& FileOf(thandle_t handle) { return *static_cast<TiffFile*>(handle); }

}  // namespace

TiffFile::TiffFile(std::string_view bytes) : bytes_(bytes) { Open("rm"); }

TiffFile::TiffFile(bool is_big) { Open(is_big ? "w8" : "w"); }

TiffFile::~TiffFile() {
  if (tiff_ != nullptr) TIFFClose(tiff_);
}

void TiffFile::Open(const char* mode) {
  const auto read = [](thandle_t handle, void* to, tmsize_t count) -> tmsize_t {
    TiffFile& file = FileOf(handle);
    if (file.position_ >= file.bytes_.size()) return 0;
    const size_t copied = file.bytes_.copy(static_cast<char*>(to), count, file.position_);
    file.position_ += copied;
    return static_cast<tmsize_t>(copied);
  };
  const auto write = [](thandle_t handle, void* from, tmsize_t count) {
    TiffFile& file = FileOf(handle);
    if (file.position_ > file.written_.size()) file.written_.resize(file.position_);
    file.bytes_ = file.written_.replace(file.position_, count, static_cast<char*>(from), count);
    file.position_ += count;
    return count;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffFile& file = FileOf(handle);
    const toff_t base = whence == SEEK_END ? file.bytes_.size() : file.position_;
    return file.position_ = offset + (whence == SEEK_SET ? 0 : base);
  };
  const auto close = [](thandle_t /*handle*/) { return 0; };
  const auto size = [](thandle_t handle) -> toff_t { return FileOf(handle).bytes_.size(); };

  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, KeepTiffError, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options, KeepTiffWarning, &error_);
  tiff_ = TIFFClientOpenExt("TIFF", mode, this, read, write, seek, close, size, nullptr, nullptr,
                            options);
  TIFFOpenOptionsFree(options);
}

}  // namespace nadir::io
