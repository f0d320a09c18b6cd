// TIFF, through libtiff: in strips or tiles, with the channels together or in planes.
#include <algorithm>
#include <array>
#include <cstring>

#include "client/io/raster.h"
#include "client/io/tiff_file.h"

namespace nadir::io {
namespace {

// How the file holds its samples.
struct TiffSamples {
  int64_t bits = 0;
  int64_t per_pixel = 0;
  bool is_planar = false;
  bool is_inverted = false;
  std::array<uint16_t*, 3> palette{};
  int palette_shift = 0;

  // Those of other than whole bytes are packed from the highest bit on.
  uint32_t At(const unsigned char* row, int64_t index) const {
    if (bits == 8) return row[index];
    if (bits == 16) return reinterpret_cast<const uint16_t*>(row)[index];
    if (bits == 32) return reinterpret_cast<const uint32_t*>(row)[index];
    uint32_t value = 0;
    for (int64_t bit = index * bits; bit < (index + 1) * bits; ++bit)
      value = value << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    return value;
  }
};

// A strip or a tile, of all components or of one.
struct TiffPiece {
  int64_t left, top, width, height, plane;
};

absl::Status DescribeTiff(const TiffFile& file, TiffSamples& samples, Raster& raster) {
  TIFF* tiff = file.get();
  auto model = file.Field<uint16_t>(TIFFTAG_PHOTOMETRIC);
  samples = {.bits = file.Field<uint16_t>(TIFFTAG_BITSPERSAMPLE),
             .per_pixel = file.Field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL),
             .is_planar = file.Field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
             .is_inverted = model == PHOTOMETRIC_MINISWHITE};
  if (model == PHOTOMETRIC_YCBCR && !samples.is_planar &&
      file.Field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    model = PHOTOMETRIC_RGB;
  }
  const auto kind = file.Field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_whole = kind == SAMPLEFORMAT_UINT && samples.bits >= 1 && samples.bits <= 16;
  if (!is_whole && (kind != SAMPLEFORMAT_IEEEFP || samples.bits != 32 || samples.is_inverted)) {
    return Invalid(
        "is a TIFF image whose samples are neither unsigned numbers of up to 16 bits nor floats of "
        "32; save it with those, or as .npy");
  }
  auto& [red, green, blue] = samples.palette;
  const bool has_palette = model == PHOTOMETRIC_PALETTE && samples.bits <= 8 &&
                           samples.per_pixel == 1 &&
                           TIFFGetField(tiff, TIFFTAG_COLORMAP, &red, &green, &blue) == 1;
  // A palette should have 16 bits, but some programs write 8.
  for (const uint16_t* levels : samples.palette) {
    if (has_palette && std::ranges::max(std::span(levels, size_t{1} << samples.bits)) > 255)
      samples.palette_shift = 8;
  }
  const int64_t extras = samples.per_pixel - (model == PHOTOMETRIC_RGB ? 3 : 1);
  if ((model > PHOTOMETRIC_RGB && !has_palette) || extras < 0 || extras > 1) {
    return Invalid(
        "is a TIFF image that is neither grey nor RGB, with or without alpha; save it as one of "
        "those, or as .npy");
  }
  uint16_t extra_count = 0;
  uint16_t* extra_kinds = nullptr;
  TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extra_kinds);
  raster.has_alpha = extras == 1;
  raster.is_premultiplied = extra_count > 0 && extra_kinds[0] == EXTRASAMPLE_ASSOCALPHA;

  ImageLayout& layout = raster.layout;
  layout.shape = {file.Field<uint32_t>(TIFFTAG_IMAGELENGTH),
                  file.Field<uint32_t>(TIFFTAG_IMAGEWIDTH), model >= PHOTOMETRIC_RGB ? 3 : 1};
  layout.traits.depth = samples.bits <= 8 ? 8 : samples.bits <= 16 ? 16 : 32;
  if (const auto turn = file.Field<uint16_t>(TIFFTAG_ORIENTATION); turn > 1 && turn <= 8)
    layout.traits.orientation = turn;
  uint32_t size = 0;
  if (char* profile = nullptr; TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile) == 1)
    layout.traits.color_profile.assign(profile, size);
  if (TIFFLastDirectory(tiff) == 0)
    raster.notes.emplace_back("the TIFF file holds several images, and only the first is read");
  return absl::OkStatus();
}

// A float is carried as its bits.
template <class Sample>
void PlacePiece(const TiffSamples& samples, const TiffPiece& piece, const unsigned char* bytes,
                int64_t row_bytes, const Raster& raster) {
  constexpr uint64_t kWhite = std::numeric_limits<Sample>::max();
  const uint64_t top = (uint64_t{1} << samples.bits) - 1;
  const int64_t stored = samples.is_planar ? 1 : samples.per_pixel;
  const int64_t components = raster.components();
  for (int64_t y = 0; y < piece.height; ++y, bytes += row_bytes) {
    auto* to = reinterpret_cast<Sample*>(raster.Row(piece.top + y)) + piece.left * components;
    for (int64_t x = 0; x < piece.width; ++x, to += components) {
      if (samples.palette[0] != nullptr) {
        for (int c = 0; c < 3; ++c)
          to[c] = samples.palette[c][samples.At(bytes, x)] >> samples.palette_shift;
        continue;
      }
      for (int64_t c = 0; c < stored; ++c) {
        uint64_t value = samples.At(bytes, x * stored + c);
        if (top != kWhite) value = (value * kWhite + top / 2) / top;
        to[piece.plane + c] = samples.is_inverted && piece.plane + c == 0 ? kWhite - value : value;
      }
    }
  }
}

absl::Status ReadPieces(TiffFile& file, const TiffSamples& samples, const Raster& raster) {
  TIFF* tiff = file.get();
  const ImageShape& shape = raster.layout.shape;
  const bool is_tiled = TIFFIsTiled(tiff) != 0;
  const int64_t width = is_tiled ? file.Field<uint32_t>(TIFFTAG_TILEWIDTH) : shape.width;
  const int64_t height =
      is_tiled ? file.Field<uint32_t>(TIFFTAG_TILELENGTH)
               : std::min<int64_t>(file.Field<uint32_t>(TIFFTAG_ROWSPERSTRIP), shape.height);
  if (!CheckImageShape({height, width, shape.channels}).ok())
    return DamagedImage("TIFF", fmt::format("it claims pieces of {} x {} pixels", width, height));
  const int64_t stored = samples.is_planar ? 1 : samples.per_pixel;
  const int64_t row_bytes = (width * stored * samples.bits + 7) / 8;
  NADIR_ASSIGN_OR_RETURN(const auto buffer, Mapping::Allocate(height * row_bytes));
  auto* bytes = static_cast<unsigned char*>(buffer->address());
  const auto place = raster.depth() == 8    ? PlacePiece<uint8_t>
                     : raster.depth() == 16 ? PlacePiece<uint16_t>
                                            : PlacePiece<uint32_t>;
  file.ForgetErrors();
  for (int64_t plane = 0; plane < samples.per_pixel / stored; ++plane) {
    for (int64_t y = 0; y < shape.height; y += height) {
      for (int64_t x = 0; x < shape.width; x += width) {
        const TiffPiece piece{x, y, std::min(width, shape.width - x),
                              std::min(height, shape.height - y), plane};
        const int64_t wanted = piece.height * row_bytes;
        const int64_t found =
            is_tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), bytes,
                                           height * row_bytes)
                     : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), bytes, wanted);
        if (found < wanted || !file.error().empty())
          return DamagedImage("TIFF", file.error().empty() ? "it is cut short" : file.error());
        place(samples, piece, bytes, row_bytes, raster);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Raster> DecodeTiff(std::string_view bytes) {
  TiffFile file(bytes);
  if (file.get() == nullptr) return DamagedImage("TIFF", file.error());
  while ((file.Field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) {
    if (TIFFReadDirectory(file.get()) == 0) {
      return Invalid(
          "shows only a preview, as a camera's raw file does; save the full picture as PNG, TIFF "
          "or JPEG");
    }
  }
  const auto compression = file.Field<uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0)
    return Invalid("is a TIFF image with the unknown compression {}; save it as PNG", compression);
  TiffSamples samples;
  Raster raster;
  NADIR_RETURN_IF_ERROR(DescribeTiff(file, samples, raster));
  const ImageShape& shape = raster.layout.shape;
  NADIR_RETURN_IF_ERROR(raster.Allocate());
  if (compression == COMPRESSION_NONE &&
      shape.pixels() * samples.per_pixel * samples.bits > 8 * std::ssize(bytes)) {
    return OverstatedImage("TIFF", shape, bytes.size());
  }
  NADIR_RETURN_IF_ERROR(ReadPieces(file, samples, raster));
  return raster;
}

absl::StatusOr<std::string> EncodeTiff(const Raster& raster) {
  const auto& [shape, traits] = raster.layout;
  TiffFile file(/*is_big=*/shape.height * raster.row_bytes() > int64_t{3} << 30);
  TIFF* tiff = file.get();
  if (tiff == nullptr) return absl::InternalError(file.error());
  const auto set = [&](uint32_t tag, int64_t value) {
    TIFFSetField(tiff, tag, static_cast<uint32_t>(value));
  };
  set(TIFFTAG_IMAGEWIDTH, shape.width);
  set(TIFFTAG_IMAGELENGTH, shape.height);
  set(TIFFTAG_SAMPLESPERPIXEL, raster.components());
  set(TIFFTAG_BITSPERSAMPLE, raster.depth());
  set(TIFFTAG_SAMPLEFORMAT, raster.depth() == 32 ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT);
  set(TIFFTAG_PHOTOMETRIC, shape.channels == 3 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ORIENTATION, traits.orientation.value_or(1));
  set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  set(TIFFTAG_PREDICTOR, raster.depth() == 32 ? PREDICTOR_NONE : PREDICTOR_HORIZONTAL);
  set(TIFFTAG_ROWSPERSTRIP, 1 + (1 << 16) / raster.row_bytes());
  const uint16_t extra = EXTRASAMPLE_UNASSALPHA;
  if (raster.has_alpha) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &extra);
  if (const std::string& profile = traits.color_profile; !profile.empty())
    TIFFSetField(tiff, TIFFTAG_ICCPROFILE, static_cast<uint32_t>(profile.size()), profile.data());
  std::vector<unsigned char> row(raster.row_bytes());  // The predictor changes what it is given.
  for (int64_t y = 0; y < shape.height; ++y) {
    std::memcpy(row.data(), raster.Row(y), row.size());
    if (TIFFWriteScanline(tiff, row.data(), y, 0) != 1) return absl::InternalError(file.error());
  }
  if (TIFFFlush(tiff) != 1) return absl::InternalError(file.error());
  return file.TakeWritten();
}

}  // namespace nadir::io
