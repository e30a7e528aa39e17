#include "io/formats/tiff/pages.h"

#include <tiffio.h>

#include <cstring>

#include "engine/base/interrupt.h"
#include "engine/base/shared_library.h"
#include "engine/storage/box_copy.h"
#include "engine/storage/budget.h"
#include "engine/storage/chunks/chunked_source.h"
#include "engine/storage/runs.h"
#include "io/codecs/handle_pool.h"
#include "io/conventions/cf_packing.h"
#include "io/store/segments.h"

namespace ndc::io::tiff {
namespace {

void* libtiff_symbol(const char* name) {
  static const SharedLibrary library(NDC_LIBTIFF);
  return library.required_symbol(name, "TIFF files");
}

#define LIBTIFF(function) NDC_LOADED(libtiff_symbol, function)

/// Makes each row of 16-bit numbers its running sum, eight at a time.
void undo_differences(std::span<std::byte> rows, Index width) {
  using Eight [[gnu::vector_size(16), gnu::aligned(2), gnu::may_alias]] = std::uint16_t;
  auto* next = reinterpret_cast<std::uint16_t*>(rows.data());
  for (Index left = std::ssize(rows) / 2; left > 0; left -= width) {
    const std::uint16_t* const end = next + width;
    Eight before{};
    for (; end - next >= 8; next += 8) {
      Eight sums = *reinterpret_cast<Eight*>(next);
      sums += __builtin_shufflevector(Eight{}, sums, 7, 8, 9, 10, 11, 12, 13, 14);
      sums += __builtin_shufflevector(Eight{}, sums, 6, 7, 8, 9, 10, 11, 12, 13);
      sums += __builtin_shufflevector(Eight{}, sums, 4, 5, 6, 7, 8, 9, 10, 11);
      *reinterpret_cast<Eight*>(next) = sums + before;
      before += __builtin_shufflevector(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7);
    }
    for (std::uint16_t sum = before[0]; next != end; ++next) *next = sum += *next;
  }
}

/// The library's handle on a File.
class Reader {
 public:
  explicit Reader(FilePtr file) : file_(std::move(file)) {
    TIFFOpenOptions* const options = LIBTIFF(TIFFOpenOptionsAlloc)();
    LIBTIFF(TIFFOpenOptionsSetMaxSingleMemAlloc)(options, std::max(budget().memory, 64 * mebibyte));
    LIBTIFF(TIFFOpenOptionsSetErrorHandlerExtR)(options, note_error, this);
    LIBTIFF(TIFFOpenOptionsSetWarningHandlerExtR)(options, note_warning, this);
    // No mapping, strips as they are stored, and their offsets only on demand.
    tiff_ = LIBTIFF(TIFFClientOpenExt)(
        file_->name().c_str(), "rmcO", this, read,
        [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
        [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return static_cast<Reader*>(self)->size_; }, nullptr,
        nullptr, options);
    LIBTIFF(TIFFOpenOptionsFree)(options);
    check(tiff_ != nullptr);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): libtiff is loaded by now.
  ~Reader() { LIBTIFF(TIFFClose)(tiff_); }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;

  /// False after the last page.
  bool advance() {
    if (LIBTIFF(TIFFLastDirectory)(tiff_) != 0) return false;
    check(LIBTIFF(TIFFReadDirectory)(tiff_) != 0);
    return true;
  }

  Page page() {
    PageFormat format{
        tag<std::uint32_t>(TIFFTAG_IMAGELENGTH), tag<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
        tag<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL), tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH)};
    format.is_planar =
        format.samples > 1 && tag<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    format.bits = tag<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    format.sample_format = tag<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    format.compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION);
    format.photometric = tag<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    format.is_tiled = LIBTIFF(TIFFIsTiled)(tiff_) != 0;
    format.block_height =
        format.is_tiled ? tag<std::uint32_t>(TIFFTAG_TILELENGTH)
                        : std::min<Index>(tag<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), format.height);
    format.block_width = format.is_tiled ? tag<std::uint32_t>(TIFFTAG_TILEWIDTH) : format.width;
    if (format.photometric == PHOTOMETRIC_YCBCR && format.compression != COMPRESSION_JPEG) {
      std::array<std::uint16_t, 2> factors{};
      LIBTIFF(TIFFGetFieldDefaulted)(tiff_, TIFFTAG_YCBCRSUBSAMPLING, &factors[0], &factors[1]);
      format.is_subsampled = factors[0] * factors[1] != 1;
    }
    if (format.block_height == 0 || format.block_width == 0 || format.samples == 0)
      throw Error("{} is damaged: a page has no size", file_->name());
    return {
        static_cast<Index>(LIBTIFF(TIFFCurrentDirOffset)(tiff_)), format,
        (tag<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0,
        plain_data(format)};
  }

  /// Decodes a strip or a tile. False if it was never written.
  bool decode(const Page& page, Index number, std::span<std::byte> out) {
    if (static_cast<Index>(LIBTIFF(TIFFCurrentDirOffset)(tiff_)) != page.directory)
      check(LIBTIFF(TIFFSetSubDirectory)(tiff_, page.directory) != 0);
    if (std::exchange(prepared_, page.directory) != page.directory) prepare(page.format);
    message_.clear();
    int has_failed = 0;
    const bool is_absent =
        LIBTIFF(TIFFGetStrileByteCountWithErr)(tiff_, number, &has_failed) == 0 &&
        LIBTIFF(TIFFGetStrileOffset)(tiff_, number) == 0;
    check(has_failed == 0);
    if (is_absent && message_.empty()) return false;
    const auto decoder =
        page.format.is_tiled ? LIBTIFF(TIFFReadEncodedTile) : LIBTIFF(TIFFReadEncodedStrip);
    check(decoder(tiff_, number, out.data(), std::ssize(out)) == std::ssize(out) &&
          message_.empty());
    if (has_differences_) undo_differences(out, page.format.block_width);
    return true;
  }

 private:
  void prepare(const PageFormat& format) {
    if (format.compression == COMPRESSION_JPEG && format.photometric == PHOTOMETRIC_YCBCR)
      LIBTIFF(TIFFSetField)(tiff_, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    // The library's loop for this predictor takes more than half as long as inflating does.
    constexpr std::array with_predictor{COMPRESSION_LZW, COMPRESSION_DEFLATE,
                                        COMPRESSION_ADOBE_DEFLATE, COMPRESSION_ZSTD};
    has_differences_ = format.bits == 16 && (format.samples == 1 || format.is_planar) &&
                       std::ranges::count(with_predictor, format.compression) > 0 &&
                       tag<std::uint16_t>(TIFFTAG_PREDICTOR) == PREDICTOR_HORIZONTAL &&
                       LIBTIFF(TIFFSetField)(tiff_, TIFFTAG_PREDICTOR, PREDICTOR_NONE) != 0;
  }

  template <class Number>
  Number tag(std::uint32_t code) const {
    Number value = 0;
    LIBTIFF(TIFFGetFieldDefaulted)(tiff_, code, &value);
    return value;
  }

  std::optional<Index> plain_data(const PageFormat& format) const {
    if (format.compression != COMPRESSION_NONE || format.is_tiled || format.bits % 8 != 0 ||
        tag<std::uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
      return std::nullopt;
    const std::uint64_t row_bytes = LIBTIFF(TIFFScanlineSize64)(tiff_);
    const std::uint64_t first = LIBTIFF(TIFFGetStrileOffset)(tiff_, 0);
    const Index in_a_plane = ceil_div(format.height, format.block_height);
    std::uint64_t next = first;
    for (Index strip = 0; strip < in_a_plane * (format.is_planar ? format.samples : 1); ++strip) {
      if (next == 0 || next > static_cast<std::uint64_t>(size_) ||
          LIBTIFF(TIFFGetStrileOffset)(tiff_, strip) != next)
        return std::nullopt;
      next += row_bytes * std::min(format.block_height,
                                   format.height - strip % in_a_plane * format.block_height);
    }
    return first;
  }

  void check(bool is_fine) {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    file_->require_unchanged();
    if (!is_fine)
      throw Error("{} is truncated, damaged or not supported: {}", file_->name(),
                  message_.empty() ? "libtiff cannot read it" : message_);
  }

  static tmsize_t read(thandle_t handle, void* out, tmsize_t count) {
    auto& self = *static_cast<Reader*>(handle);
    count = self.position_ < 0 ? 0 : std::clamp<Index>(self.size_ - self.position_, 0, count);
    try {
      self.file_->read_at(self.position_, std::span(static_cast<std::byte*>(out), count));
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
    self.position_ += count;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    auto& self = *static_cast<Reader*>(handle);
    return self.position_ = static_cast<Index>(offset + (from == SEEK_CUR   ? self.position_
                                                         : from == SEEK_END ? self.size_
                                                                            : 0));
  }

  static int note_error(TIFF* /*tiff*/, void* handle, const char* /*module*/, const char* pattern,
                        va_list arguments) {
    std::array<char, 200> text{};
    std::vsnprintf(text.data(), text.size(), pattern, arguments);
    if (std::string& message = static_cast<Reader*>(handle)->message_; message.empty())
      message = text.data();
    return 1;
  }

  /// libjpeg and the fax decoders only warn of data that they have had to make up.
  static int note_warning(TIFF* tiff, void* handle, const char* module, const char* pattern,
                          va_list arguments) {
    const std::string_view part = module != nullptr ? module : "";
    return part == "JPEGLib" || part.starts_with("Fax")
               ? note_error(tiff, handle, module, pattern, arguments)
               : 1;
  }

  FilePtr file_;
  Index size_ = file_->size();
  Index position_ = 0;
  Index prepared_ = 0;  ///< The directory for which prepare() was last called.
  bool has_differences_ = false;
  std::exception_ptr failure_;
  std::string message_;
  TIFF* tiff_;
};

/// Rows of integers with fewer bits than their dtype. Each begins at a byte, with the highest bits.
void unpack_rows(const std::byte* packed, int bits, Index rows, Index length, DType dtype,
                 std::byte* out) {
  for (Index row = 0; row < rows; ++row) {
    std::uint64_t waiting = 0;
    for (Index index = 0, count = 0; index < length; ++index, out += itemsize(dtype)) {
      for (; count < bits; count += 8)
        waiting = waiting << 8 | std::to_integer<std::uint64_t>(*packed++);
      const std::uint64_t number = waiting >> (count -= bits) & ((std::uint64_t{1} << bits) - 1);
      std::memcpy(out, &number, itemsize(dtype));
    }
  }
}

/// A tile, or enough strips to make about 512 KiB.
Shape chunk_of(const PageFormat& format, DType dtype, std::size_t leading_axes) {
  PageFormat block = format;
  block.height = format.block_height;
  block.width = format.block_width;
  Shape chunk = followed_by(Shape(leading_axes, 1), block.shape());
  if (format.is_planar) chunk[leading_axes] = 1;
  const ArrayType type{dtype, chunk};
  type.validate();
  if (!format.is_tiled)
    chunk[leading_axes + (format.is_planar ? 1 : 0)] *=
        std::clamp<Index>(512 * kibibyte / type.nbytes(), 1, ceil_div(format.height, block.height));
  return chunk;
}

class EncodedPages final : public ChunkedSource {
 public:
  EncodedPages(const FilePtr& file, std::vector<Page> pages, const ArrayType& type,
               const Shape& chunk, double fill, std::string address)
      : ChunkedSource(type, chunk, 2 * ArrayType{type.dtype, chunk}.nbytes()),
        pages_(std::move(pages)),
        fill_(is_ordinary_real(type.dtype) ? number_bytes(fill, type.dtype) : ""),
        address_(std::move(address)),
        is_remote_(file->is_remote()),
        readers_([file] { return std::make_unique<Reader>(file); }) {
    fill_.resize(itemsize(type.dtype));
  }

  std::string describe() const override { return address_; }

 private:
  bool is_remote() const override { return is_remote_; }

  void decode_chunk(const Shape& origin, std::byte* out) const override {
    const PageFormat& format = pages_[0].format;
    const std::size_t leading = origin.size() - format.shape().size();
    const std::size_t row_axis = leading + (format.is_planar ? 1 : 0);
    Index page = 0;
    for (std::size_t axis = 0; axis < leading; ++axis)
      page = page * type().shape[axis] + origin[axis];
    const Index plane = format.is_planar ? origin[leading] : 0;
    const Index length = format.block_width * (format.is_planar ? 1 : format.samples);
    const Index end = std::min(origin[row_axis] + chunk_shape()[row_axis], format.height);
    readers_.use([&](Reader& reader) {
      for (Index row = origin[row_axis]; row < end; row += format.block_height) {
        const Index rows =
            format.is_tiled ? format.block_height : std::min(format.block_height, end - row);
        const Index number =
            (plane * ceil_div(format.height, format.block_height) + row / format.block_height) *
                ceil_div(format.width, format.block_width) +
            origin[row_axis + 1] / format.block_width;
        decode_block(reader, pages_[page], number, rows, length, out);
        out += rows * length * itemsize(type().dtype);
      }
    });
  }

  void decode_block(Reader& reader, const Page& page, Index number, Index rows, Index length,
                    std::byte* out) const {
    const Index size = itemsize(type().dtype);
    const int bits = page.format.bits;
    const Index bytes = rows * ceil_div(length * bits, 8);
    ScratchFrame frame;
    std::byte* const stored = bits == 8 * size ? out : frame.take(bytes);
    if (!reader.decode(page, number, std::span(stored, bytes)))
      return copy_box({rows * length}, size, {out, {size}},
                      {reinterpret_cast<const std::byte*>(fill_.data()), {0}});
    if (stored != out) unpack_rows(stored, bits, rows, length, type().dtype, out);
  }

  std::vector<Page> pages_;
  std::string fill_;
  std::string address_;
  bool is_remote_;
  mutable HandlePool<Reader> readers_;
};

}  // namespace

Shape PageFormat::shape() const {
  return samples == 1 ? Shape{height, width}
         : is_planar  ? Shape{samples, height, width}
                      : Shape{height, width, samples};
}

std::string PageFormat::axes() const { return samples == 1 ? "YX" : is_planar ? "SYX" : "YXS"; }

DType PageFormat::dtype(const std::string& address) const {
  if (depth > 1 || is_subsampled)
    throw Error("{} has {}, which ndc does not read", address,
                depth > 1 ? "pages with a depth" : "subsampled YCbCr outside JPEG");
  const bool is_unsigned = sample_format == SAMPLEFORMAT_UINT || sample_format == SAMPLEFORMAT_VOID;
  if (is_unsigned && bits == 1) return DType::boolean;
  if (is_unsigned && bits > 1 && bits < 16) return bits <= 8 ? DType::uint8 : DType::uint16;
  const DTypeKind kind = is_unsigned                                   ? DTypeKind::unsigned_integer
                         : sample_format == SAMPLEFORMAT_INT           ? DTypeKind::signed_integer
                         : sample_format == SAMPLEFORMAT_IEEEFP        ? DTypeKind::real
                         : sample_format == SAMPLEFORMAT_COMPLEXIEEEFP ? DTypeKind::complex
                                                                       : DTypeKind::text;
  const std::optional<DType> found =
      bits % 8 == 0 && kind != DTypeKind::text ? find_dtype(kind, bits / 8) : std::nullopt;
  if (!found)
    throw Error("{} has samples of {} bits in format {}, which ndc does not read", address, bits,
                sample_format);
  return *found;
}

std::string PageFormat::codec_name() const {
  if (compression == COMPRESSION_NONE) return "";
  if (compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE) return "gzip";
  const TIFFCodec* const codec = LIBTIFF(TIFFFindCODEC)(compression);
  return codec != nullptr ? lower_case(codec->name) : formatted("compression {}", compression);
}

std::vector<Page> read_pages(const FilePtr& file) {
  Reader reader(file);
  std::vector<Page> pages;
  do {
    throw_if_interrupted();
    pages.push_back(reader.page());
  } while (reader.advance());
  return pages;
}

Page read_first_page(const FilePtr& file) { return Reader(file).page(); }

SourcePtr open_pages(const FilePtr& file, std::vector<Page> pages, const Shape& leading,
                     double fill, const std::string& address) {
  const PageFormat format = pages[0].format;
  FileExtent extent{file,
                    pages[0].data.value_or(0),
                    {format.dtype(address), followed_by(leading, format.shape())},
                    address,
                    file->has_at(0, "MM")};
  extent.type.validate();
  const Index count = element_count(leading);
  const Index page_bytes = extent.type.nbytes() / count;
  bool is_plain = true;
  bool is_one_run = true;
  for (Index page = 0; page < std::ssize(pages); ++page) {
    is_plain = is_plain && pages[page].data;
    is_one_run = is_plain && is_one_run && *pages[page].data - extent.offset == page * page_bytes;
  }
  if (is_one_run) return std::make_shared<FileSource>(extent);
  if (std::ssize(pages) < count)
    throw Error("{} is truncated: it has {} of its {} pages", address, pages.size(), count);
  if (is_plain)
    return segmented_source(
        extent, extent.type.size() / count,
        [all = std::move(pages)](Index page) { return all[page].data.value(); });
  return std::make_shared<EncodedPages>(file, std::move(pages), extent.type,
                                        chunk_of(format, extent.type.dtype, leading.size()), fill,
                                        address);
}

}  // namespace ndc::io::tiff
