#include "io/formats/png/picture_file.h"

#include <png.h>

#include <csetjmp>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "io/store/replacement.h"

namespace ndc::io {
namespace {

/// libpng's simplified calls would take 16-bit values for linear light, and convert them.
class PngWriter {
 public:
  PngWriter(std::string name, EmitBytes emit)
      : name_(std::move(name)),
        emit_(std::move(emit)),
        png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, this, fail, nullptr)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_write_fn(png_, this, take_bytes, [](png_structp /*png*/) {});
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }

  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;

  /// `step` calls the library, which leaves by longjmp if it fails.
  template <class Step>
  void run(const Step& step) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw Error("cannot write {}: {}", name_, failure_);
    step(png_, info_);
    if (!encoded_.empty()) emit_(encoded_);
    encoded_.clear();
  }

 private:
  static void fail(png_structp png, png_const_charp message) {
    static_cast<PngWriter*>(png_get_error_ptr(png))->failure_ = message;
    png_longjmp(png, 1);
  }

  static void take_bytes(png_structp png, png_bytep bytes, std::size_t size) {
    static_cast<PngWriter*>(png_get_io_ptr(png))->encoded_.append(bytes, bytes + size);
  }

  std::string name_;
  EmitBytes emit_;
  std::string encoded_;
  std::string failure_;
  png_structp png_;
  png_infop info_;
};

/// `produce` hands over the elements, in C order and in pieces of any size. `transparent` is a grey
/// level or a colour, and counts only if the image has that many channels.
void encode_png(PngWriter& writer, const ArrayType& type, const std::vector<double>& transparent,
                const std::function<void(const EmitBytes&)>& produce) {
  if (std::max(type.shape[0], type.shape[1]) > PNG_UINT_31_MAX)
    throw Error("shape {} is too large for PNG, whose sides are below 2**31", type.shape);
  constexpr std::array by_channels{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                   PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  const Index channels = type.ndim() == 2 ? 1 : type.shape[2];
  const bool has_transparent = channels % 2 == 1 && std::ssize(transparent) == channels &&
                               std::ranges::all_of(transparent, [&](double level) {
                                 return level >= 0 && level < 1 << (8 * itemsize(type.dtype));
                               });
  writer.run([&](png_structp png, png_infop info) {
    png_set_IHDR(png, info, type.shape[1], type.shape[0],
                 static_cast<int>(8 * itemsize(type.dtype)), by_channels[channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (has_transparent) {
      const auto level = [&](Index channel) {
        return static_cast<png_uint_16>(transparent[channel % channels]);
      };
      png_color_16 colour{0, level(0), level(1), level(2), level(0)};
      png_set_tRNS(png, info, nullptr, 0, &colour);
    }
    png_write_info(png, info);
    png_set_swap(png);
  });
  const std::size_t row_bytes = type.nbytes() / type.shape[0];
  std::string row;
  produce([&](std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t taken = std::min(bytes.size(), row_bytes - row.size());
      row += bytes.substr(0, taken);
      bytes.remove_prefix(taken);
      if (row.size() < row_bytes) return;
      writer.run([&](png_structp png, png_infop /*info*/) {
        png_write_row(png, reinterpret_cast<png_const_bytep>(row.data()));
      });
      row.clear();
    }
  });
  writer.run([](png_structp png, png_infop info) { png_write_end(png, info); });
}

}  // namespace

bool is_png_image(const ArrayType& type) {
  const Shape& shape = type.shape;
  return (type.dtype == DType::uint8 || type.dtype == DType::uint16) && type.size() > 0 &&
         (shape.size() == 2 || (shape.size() == 3 && shape[2] <= 4));
}

std::string png_bytes(const ArrayType& type, const std::byte* pixels) {
  std::string file;
  PngWriter writer("the picture", [&](std::string_view bytes) { file += bytes; });
  encode_png(writer, type, {}, [&](const EmitBytes& emit) {
    emit({reinterpret_cast<const char*>(pixels), static_cast<std::size_t>(type.nbytes())});
  });
  return file;
}

void write_png(const Replacement& replacement, const Item& item, const StoreOptions& /*options*/) {
  const Item::Numbers& numbers = item.numbers.value();
  // TIFF's tag, where 1 is grey and 2 is RGB.
  if (const std::vector<double> meaning =
          numbers_of_attribute(item.metadata, "PhotometricInterpretation");
      meaning.size() == 1 && meaning[0] != 1 && meaning[0] != 2)
    warn(Error("{} gets these values as plain grey or RGB, so it will not look like the TIFF",
               replacement.draft()->name())
             .hint("its PhotometricInterpretation is {}: convert the colours first, or save it as "
                   ".tif",
                   meaning[0]));
  PngWriter writer(replacement.draft()->name(), writing_to(replacement.draft(), 0));
  encode_png(writer, numbers.type, numbers_of_attribute(item.metadata, "transparency"),
             [&](const EmitBytes& emit) { emit_numbers(numbers, emit); });
}

}  // namespace ndc::io
