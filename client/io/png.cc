// PNG, through libpng.
#include <absl/algorithm/container.h>
#include <absl/cleanup/cleanup.h>
#include <png.h>

#include <array>
#include <bit>
#include <cstring>

#include "client/io/raster.h"

namespace nadir::io {
namespace {

// They say how to show the samples, and nothing of where or by whom the picture was taken.
constexpr std::array<std::string_view, 5> kKeptChunks = {"gAMA", "cHRM", "sRGB", "cICP", "pHYs"};
constexpr size_t kChunkNameBytes = 4;
constexpr size_t kMostChunkBytes = 32;
constexpr double kMostDeflation = 1040;

struct PngSession {
  std::string_view input;
  std::string output;
  std::string error;

  static PngSession& Of(png_structp png) {
    return *static_cast<PngSession*>(png_get_error_ptr(png));
  }
  static void Fail(png_structp png, const char* message) {
    Of(png).error = message;
    png_longjmp(png, 1);
  }
  static void Ignore(png_structp /*png*/, const char* /*warning*/) {}
  static void Read(png_structp png, png_bytep to, size_t count) {
    std::string_view& input = Of(png).input;
    if (count > input.size()) png_error(png, "it is cut short");
    std::memcpy(to, input.data(), count);
    input.remove_prefix(count);
  }
  static void Write(png_structp png, png_bytep from, size_t count) {
    Of(png).output.append(reinterpret_cast<const char*>(from), count);
  }
};

void KeepChunks(png_structp png) {
  for (const std::string_view name : kKeptChunks) {
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS,
                                reinterpret_cast<png_const_bytep>(name.data()), 1);
  }
}

bool IsKept(std::string_view chunk) {
  return chunk.size() <= kChunkNameBytes + kMostChunkBytes &&
         absl::c_linear_search(kKeptChunks, chunk.substr(0, kChunkNameBytes));
}

void ReadPngTraits(png_structp png, png_infop info, ImageTraits& traits) {
  png_bytep bytes = nullptr;
  png_uint_32 size = 0;
  png_charp name = nullptr;
  int compression = 0;
  if (png_get_iCCP(png, info, &name, &compression, &bytes, &size) != 0)
    traits.color_profile.assign(bytes, bytes + size);
  if (png_get_eXIf_1(png, info, &size, &bytes) != 0)
    traits.orientation = OrientationIn({reinterpret_cast<const char*>(bytes), size});
  png_unknown_chunkp chunks = nullptr;
  const int count = png_get_unknown_chunks(png, info, &chunks);
  for (const png_unknown_chunk& chunk : std::span(chunks, count)) {
    std::string kept(chunk.name, chunk.name + kChunkNameBytes);
    kept.append(chunk.data, chunk.data + chunk.size);
    if (IsKept(kept)) traits.png_chunks.push_back(std::move(kept));
  }
}

void WritePngTraits(png_structp png, png_infop info, const ImageTraits& traits, std::string& exif) {
  if (!traits.color_profile.empty()) {
    png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE,
                 reinterpret_cast<png_const_bytep>(traits.color_profile.data()),
                 traits.color_profile.size());
  }
  if (!exif.empty())
    png_set_eXIf_1(png, info, exif.size(), reinterpret_cast<png_bytep>(exif.data()));
  png_write_info(png, info);
  for (const std::string& chunk : traits.png_chunks) {
    const auto* bytes = reinterpret_cast<png_const_bytep>(chunk.data());
    if (IsKept(chunk))
      png_write_chunk(png, bytes, bytes + kChunkNameBytes, chunk.size() - kChunkNameBytes);
  }
}

// Nothing if a chunk claims more than the file holds, which libpng would allocate unread.
std::optional<std::vector<std::string_view>> ChunkNames(std::string_view bytes) {
  constexpr size_t kSignature = 8;
  constexpr size_t kFrame = 12;  // A chunk's length, name and checksum.
  std::vector<std::string_view> names;
  for (size_t start = kSignature; start + kFrame - 4 <= bytes.size();) {
    const size_t length = png_get_uint_32(reinterpret_cast<png_const_bytep>(&bytes[start]));
    if (length > bytes.size() - start) return std::nullopt;
    if (names.emplace_back(bytes.substr(start + 4, kChunkNameBytes)) == "IEND") break;
    start += kFrame + length;
  }
  return names;
}

}  // namespace

absl::StatusOr<Raster> DecodePng(std::string_view bytes) {
  const auto chunks = ChunkNames(bytes);
  if (!chunks) return DamagedImage("PNG", "it is cut short within a chunk");
  PngSession session{bytes};
  png_structp png =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &session, PngSession::Fail, PngSession::Ignore);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup closer = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  if (info == nullptr) throw std::bad_alloc();
  const bool has_header = RunUntilJump(png_jmpbuf(png), [&] {
    png_set_read_fn(png, nullptr, PngSession::Read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);  // Ours have a better message.
    KeepChunks(png);
    png_read_info(png, info);
  });
  if (!has_header) return DamagedImage("PNG", session.error);

  const int type = png_get_color_type(png, info);
  Raster raster{.layout = {{png_get_image_height(png, info), png_get_image_width(png, info),
                            (type & PNG_COLOR_MASK_COLOR) != 0 ? 3 : 1},
                           {.depth = png_get_bit_depth(png, info) == 16 ? 16 : 8}},
                .has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 ||
                             png_get_valid(png, info, PNG_INFO_tRNS) != 0};
  const ImageShape& shape = raster.layout.shape;
  if (static_cast<double>(png_get_rowbytes(png, info)) * static_cast<double>(shape.height) >
      kMostDeflation * static_cast<double>(bytes.size())) {
    return OverstatedImage("PNG", shape, bytes.size());
  }
  NADIR_RETURN_IF_ERROR(raster.Allocate());
  const bool is_whole = RunUntilJump(png_jmpbuf(png), [&] {
    png_set_expand(png);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != static_cast<size_t>(raster.row_bytes()))
      png_error(png, "its header contradicts itself");
    for (int64_t row = 0; row < passes * shape.height; ++row)
      png_read_row(png, raster.Row(row % shape.height), nullptr);
    png_read_end(png, info);
  });
  if (!is_whole) return DamagedImage("PNG", session.error);
  ReadPngTraits(png, info, raster.layout.traits);
  if (absl::c_linear_search(*chunks, "acTL"))
    raster.notes.emplace_back("the PNG file is an animation, and only its first image is read");
  return raster;
}

absl::StatusOr<std::string> EncodePng(const Raster& raster) {
  PngSession session;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &session, PngSession::Fail,
                                            PngSession::Ignore);
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup closer = [&] { png_destroy_write_struct(&png, &info); };
  if (info == nullptr) throw std::bad_alloc();
  const ImageShape& shape = raster.layout.shape;
  const ImageTraits& traits = raster.layout.traits;
  std::string exif = traits.orientation ? ExifWith(*traits.orientation) : "";
  const bool is_written = RunUntilJump(png_jmpbuf(png), [&] {
    png_set_write_fn(png, nullptr, PngSession::Write, [](png_structp) {});
    // A profile that PNG forbids, such as one of colour for a grey image, is left out.
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_compression_level(png, 3);  // The default takes far longer than the solve.
    png_set_IHDR(png, info, shape.width, shape.height, static_cast<int>(raster.depth()),
                 (shape.channels == 3 ? PNG_COLOR_MASK_COLOR : 0) |
                     (raster.has_alpha ? PNG_COLOR_MASK_ALPHA : 0),
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    WritePngTraits(png, info, traits, exif);
    if (std::endian::native == std::endian::little) png_set_swap(png);
    for (int64_t y = 0; y < shape.height; ++y) png_write_row(png, raster.Row(y));
    png_write_end(png, nullptr);
  });
  if (!is_written) return absl::InternalError(session.error);
  return std::move(session.output);
}

}  // namespace nadir::io
