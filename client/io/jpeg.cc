// JPEG, through libjpeg-turbo.
#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "client/io/raster.h"

// These need <cstdio> first, and the second needs the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace nadir::io {
namespace {

constexpr std::string_view kExifMark("Exif\0\0", 6);
constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;
constexpr int kJpegQuality = 95;
constexpr int kMostScans = 500;  // Each is a pass over the image, and may take a few bytes.

// The library warns of damaged data and makes up the pixels, so most warnings are errors here.
struct JpegErrors : jpeg_error_mgr {
  std::jmp_buf jump;
  std::array<char, JMSG_LENGTH_MAX> text{};
  bool is_past_header = false;

  JpegErrors() {
    jpeg_std_error(this);
    error_exit = [](j_common_ptr codec) {
      auto* errors = static_cast<JpegErrors*>(codec->err);
      errors->format_message(codec, errors->text.data());
      std::longjmp(errors->jump, 1);
    };
    emit_message = [](j_common_ptr codec, int level) {
      if (level < 0 && !static_cast<JpegErrors*>(codec->err)->IsHarmless())
        codec->err->error_exit(codec);
    };
  }

  bool IsHarmless() const {
    constexpr int kMostPadding = 8;  // Some cameras leave a few bytes after the pixels.
    if (msg_code == JWRN_EXTRANEOUS_DATA) return !is_past_header || msg_parm.i[0] <= kMostPadding;
    return msg_code == JWRN_JFIF_MAJOR || msg_code == JWRN_ADOBE_XFORM ||
           msg_code == JWRN_NOT_SEQUENTIAL || msg_code == JWRN_BOGUS_ICC;
  }
};

void LimitScans(j_common_ptr codec) {
  if (reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number > kMostScans)
    ERREXIT(codec, JERR_BAD_SCAN_SCRIPT);
}

std::optional<int64_t> JpegOrientation(jpeg_saved_marker_ptr marker) {
  for (; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker == kExifMarker && data.starts_with(kExifMark))
      return OrientationIn(data.substr(kExifMark.size()));
  }
  return std::nullopt;
}

// The mean over the brightness's lowest 4 x 4 frequencies.
int64_t LowFrequencyStep(const jpeg_decompress_struct& codec) {
  const JQUANT_TBL* table = codec.comp_info[0].quant_table;
  int64_t sum = 0;
  for (int i = 0; i < 16 && table != nullptr; ++i) sum += table->quantval[i / 4 * DCTSIZE + i % 4];
  return std::clamp<int64_t>((sum + 8) / 16, 1, 255);
}

}  // namespace

absl::StatusOr<Raster> DecodeJpeg(std::string_view bytes) {
  JpegErrors errors;
  jpeg_progress_mgr progress{LimitScans};
  jpeg_decompress_struct codec{&errors};
  JOCTET* profile = nullptr;
  unsigned profile_size = 0;
  const absl::Cleanup closer = [&] {
    jpeg_destroy_decompress(&codec);
    std::free(profile);
  };
  const bool has_header = RunUntilJump(errors.jump, [&] {
    jpeg_create_decompress(&codec);
    codec.progress = &progress;
    jpeg_mem_src(&codec, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    for (const int marker : {kExifMarker, kProfileMarker})
      jpeg_save_markers(&codec, marker, 0xffff);
    jpeg_read_header(&codec, TRUE);
    jpeg_read_icc_profile(&codec, &profile, &profile_size);
  });
  if (!has_header) {
    if (errors.msg_code != JERR_BAD_PRECISION && errors.msg_code != JERR_SOF_UNSUPPORTED)
      return DamagedImage("JPEG", errors.text.data());
    return Invalid("is a lossless JPEG image, or one of over 8 bits; save it as PNG or TIFF");
  }
  if (codec.out_color_space != JCS_GRAYSCALE && codec.out_color_space != JCS_RGB)
    return Invalid("is a JPEG image that is neither grey nor RGB, such as CMYK; save it as RGB");

  Raster raster{.layout = {{codec.image_height, codec.image_width, codec.num_components},
                           {.depth = 8,
                            .orientation = JpegOrientation(codec.marker_list),
                            .color_profile = std::string(profile, profile + profile_size)}}};
  // Huffman's codes take at least a bit for each block of 64 pixels.
  if (!codec.arith_code && raster.layout.shape.pixels() > std::ssize(bytes) * 8 * 64)
    return OverstatedImage("JPEG", raster.layout.shape, bytes.size());
  NADIR_RETURN_IF_ERROR(raster.Allocate());
  errors.is_past_header = true;
  const bool is_whole = RunUntilJump(errors.jump, [&] {
    jpeg_start_decompress(&codec);
    raster.layout.traits.jpeg_step = LowFrequencyStep(codec);
    while (codec.output_scanline < codec.output_height) {
      JSAMPROW row = raster.Row(codec.output_scanline);
      jpeg_read_scanlines(&codec, &row, 1);
    }
    jpeg_finish_decompress(&codec);
  });
  if (!is_whole) return DamagedImage("JPEG", errors.text.data());
  return raster;
}

absl::StatusOr<std::string> EncodeJpeg(const Raster& raster) {
  JpegErrors errors;
  jpeg_compress_struct codec{&errors};
  unsigned char* output = nullptr;
  unsigned long size = 0;
  const absl::Cleanup closer = [&] { jpeg_destroy_compress(&codec); };
  const ImageShape& shape = raster.layout.shape;
  const ImageTraits& traits = raster.layout.traits;
  const std::string exif = std::string(kExifMark) + ExifWith(traits.orientation.value_or(1));
  const bool is_written = RunUntilJump(errors.jump, [&] {
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &output, &size);
    codec.image_width = shape.width;
    codec.image_height = shape.height;
    codec.input_components = static_cast<int>(shape.channels);
    codec.in_color_space = shape.channels == 3 ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, kJpegQuality, TRUE);
    codec.comp_info[0].h_samp_factor = codec.comp_info[0].v_samp_factor = 1;  // Colour in full.
    jpeg_start_compress(&codec, TRUE);
    if (traits.orientation) {
      jpeg_write_marker(&codec, kExifMarker, reinterpret_cast<const JOCTET*>(exif.data()),
                        exif.size());
    }
    if (!traits.color_profile.empty()) {
      jpeg_write_icc_profile(&codec, reinterpret_cast<const JOCTET*>(traits.color_profile.data()),
                             traits.color_profile.size());
    }
    while (codec.next_scanline < codec.image_height) {
      JSAMPROW row = raster.Row(codec.next_scanline);
      jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
  });
  // Until the library has finished, `output` may be a buffer that it has outgrown and freed.
  if (!is_written) return absl::InternalError(errors.text.data());
  std::string encoded(output, output + size);
  std::free(output);
  return encoded;
}

}  // namespace nadir::io
