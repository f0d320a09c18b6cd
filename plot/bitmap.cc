#include "plot/bitmap.h"

#include <png.h>

#include <cmath>
#include <new>

namespace nadir::plot {

Rgb Along(const Ramp& ramp, double share) {
  const int half = share > 0.5 ? 1 : 0;
  Rgb color;
  for (size_t k = 0; k < color.size(); ++k) {
    color[k] = static_cast<uint8_t>(
        std::lround(std::lerp(ramp[half][k], ramp[half + 1][k], 2 * share - half)));
  }
  return color;
}

std::string ToPng(const Bitmap& bitmap) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(bitmap.width),
                     .height = static_cast<png_uint_32>(bitmap.height),
                     .format = PNG_FORMAT_RGB_COLORMAP,
                     .colormap_entries = static_cast<png_uint_32>(bitmap.palette.size())};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  // With room for the largest file, only a lack of memory can fail.
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, bitmap.pixels.data(), 0,
                                bitmap.palette.data()) == 0) {
    throw std::bad_alloc();
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace nadir::plot
