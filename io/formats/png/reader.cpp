#include <png.h>

#include <csetjmp>

#include "engine/base/interrupt.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/formats/png/picture_file.h"
#include "io/store/byte_reader.h"

namespace ndc::io {
namespace {

class PngReader {
 public:
  /// Reads the header.
  PngReader(const FilePtr& file, bool raw) : file_(file), bytes_(*file, 0, true) {
    library_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail,
                                          [](png_structp /*png*/, png_const_charp /*warning*/) {});
    library_.info = png_create_info_struct(library_.png);
    if (library_.info == nullptr) throw std::bad_alloc();
    run([&](png_structp png, png_infop info) {
      png_set_read_fn(png, this, give_bytes);
      png_set_user_limits(png, 1 << 24, PNG_UINT_31_MAX);
      png_read_info(png, info);
      note_transparent_colour(raw);
      if (raw) {
        png_set_packing(png);
      } else if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
        png_set_palette_to_rgb(png);
      } else if (png_get_bit_depth(png, info) < 8) {
        png_set_expand_gray_1_2_4_to_8(png);
      }
      png_set_swap(png);
      passes_ = png_set_interlace_handling(png);
      png_read_update_info(png, info);
    });
  }

  ArrayType type() const {
    const auto [png, info] = std::pair(library_.png, library_.info);
    ArrayType found{png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8,
                    {png_get_image_height(png, info), png_get_image_width(png, info)}};
    if (png_get_channels(png, info) > 1) found.shape.push_back(png_get_channels(png, info));
    return found;
  }

  /// The grey level or the colour that stands for no pixel. Empty if none does.
  const std::vector<double>& transparent_colour() const { return transparent_colour_; }

  /// Each pass of an interlaced image adds to the rows of those before.
  void decode(StoredArray& pixels) {
    const ArrayType& whole = pixels.type();
    const Buffer row(whole.nbytes() / whole.shape[0]);
    std::fill_n(row.data(), row.size(), std::byte{0});
    Region place = whole_region(with_length(whole.shape, 0, 1));
    for (int pass = 0; pass < passes_; ++pass) {
      for (place[0].start = 0; place[0].start < whole.shape[0]; ++place[0].start) {
        throw_if_interrupted();
        if (pass > 0) pixels.read(place, row.data());
        run([&](png_structp png, png_infop /*info*/) {
          png_read_row(png, reinterpret_cast<png_bytep>(row.data()), nullptr);
        });
        pixels.write(place, row.data());
      }
    }
    run([](png_structp png, png_infop /*info*/) { png_read_end(png, nullptr); });
    file_->require_unchanged();
  }

 private:
  struct Library {
    png_structp png = nullptr;
    png_infop info = nullptr;

    ~Library() { png_destroy_read_struct(&png, &info, nullptr); }
  };

  void note_transparent_colour(bool raw) {
    const auto [png, info] = std::pair(library_.png, library_.info);
    png_color_16p colour = nullptr;
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ||
        png_get_tRNS(png, info, nullptr, nullptr, &colour) == 0)
      return;
    const int bits = png_get_bit_depth(png, info);
    const int scale = bits < 8 && !raw ? 255 / ((1 << bits) - 1) : 1;
    const std::vector<int> levels =
        png_get_color_type(png, info) == PNG_COLOR_TYPE_GRAY
            ? std::vector{colour->gray * scale}
            : std::vector<int>{colour->red, colour->green, colour->blue};
    transparent_colour_.assign(levels.begin(), levels.end());
  }

  /// `step` calls the library, which leaves by longjmp if it fails.
  template <class Step>
  void run(const Step& step) {
    if (setjmp(png_jmpbuf(library_.png)) != 0) std::rethrow_exception(failure_);
    step(library_.png, library_.info);
  }

  static void fail(png_structp png, png_const_charp message) {
    auto& self = *static_cast<PngReader*>(png_get_error_ptr(png));
    self.failure_ =
        std::make_exception_ptr(Error("{} is damaged: {}", self.file_->name(), message));
    png_longjmp(png, 1);
  }

  static void give_bytes(png_structp png, png_bytep out, std::size_t count) {
    auto& self = *static_cast<PngReader*>(png_get_io_ptr(png));
    try {
      self.bytes_.take(static_cast<Index>(count)).copy(reinterpret_cast<char*>(out), count);
      return;
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    png_longjmp(png, 1);
  }

  FilePtr file_;
  ByteReader bytes_;
  Library library_;
  std::exception_ptr failure_;
  int passes_ = 1;
  std::vector<double> transparent_colour_;
};

}  // namespace

bool is_png(const File& file) { return file.has_at(0, "\x89PNG\r\n\x1a\n"); }

Member open_png(const FilePtr& file, const ReadOptions& options) {
  const PngReader header(file, options.raw);
  const ArrayType type = header.type();
  // Deflate shrinks by at most 1,032 to 1, and a bit of a palette's index can stand for four bytes.
  if (type.nbytes() / (Index{1032} * 32) > file->size())
    throw Error("{} is truncated or damaged: it is too short for shape {}", file->name(),
                type.shape);
  if (const std::string start = file->bytes_at(0, 4 * kibibyte);
      start.find("acTL") < start.find("IDAT"))
    warn(Error("{} is animated, and only its first frame is read", file->name()));
  SourcePtr image = materialized_on_first_read(type, file->name(),
                                               [file, raw = options.raw](StoredArray& pixels) {
                                                 file->require_unchanged();
                                                 PngReader(file, raw).decode(pixels);
                                               });
  if (header.transparent_colour().empty()) return image;
  return with_metadata(image, [colour = header.transparent_colour()] {
    return with_attribute({}, "transparency", float_attribute(colour));
  });
}

}  // namespace ndc::io
