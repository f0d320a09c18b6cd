// An image as its file holds it, between a codec and a dataset or a model.
#pragma once

#include <absl/status/statusor.h>

#include <csetjmp>

#include "client/io/read.h"
#include "client/io/source.h"
#include "core/types/image.h"

namespace nadir::io {

// Rows of pixels, each with its channels and then any alpha. A sample is an unsigned number of 8 or
// 16 bits in the machine's order, or a float. Alpha is not yet in the traits, and depth always is.
struct Raster {
  ImageLayout layout;
  bool has_alpha = false;
  bool is_premultiplied = false;
  std::shared_ptr<Mapping> bytes;
  std::vector<std::string> notes;

  int64_t depth() const { return *layout.traits.depth; }
  int64_t components() const { return layout.shape.channels + (has_alpha ? 1 : 0); }
  int64_t row_bytes() const { return layout.shape.width * components() * depth() / 8; }
  unsigned char* Row(int64_t y) const {
    return static_cast<unsigned char*>(bytes->address()) + y * row_bytes();
  }

  // Refuses a size past the limits. The memory costs nothing until it is written.
  absl::Status Allocate();
};

// `format` is for the description: "PNG".
absl::StatusOr<Input> ToInput(const Raster& raster, std::string_view format);

// Their errors do not name the file.
absl::StatusOr<Raster> DecodePng(std::string_view bytes);
absl::StatusOr<Raster> DecodeJpeg(std::string_view bytes);
absl::StatusOr<Raster> DecodeTiff(std::string_view bytes);
// The raster has one channel or three, and suits the format.
absl::StatusOr<std::string> EncodePng(const Raster& raster);
absl::StatusOr<std::string> EncodeJpeg(const Raster& raster);
absl::StatusOr<std::string> EncodeTiff(const Raster& raster);

// `cause` is a library's message, which may quote the file.
absl::Status DamagedImage(std::string_view format, std::string_view cause);
// For a header that claims more than a file of this size can hold.
absl::Status OverstatedImage(std::string_view format, const ImageShape& shape, size_t file_bytes);

// Exif data starts as a TIFF file does. Only the orientation is read from it, or written in it.
std::optional<int64_t> OrientationIn(std::string_view exif);
std::string ExifWith(int64_t orientation);

// Runs `calls`, unless a C library jumps out of them. They must hold nothing with a destructor.
template <class Calls>
bool RunUntilJump(std::jmp_buf& jump, const Calls& calls) {
  if (setjmp(jump) != 0) return false;
  calls();
  return true;
}

}  // namespace nadir::io
