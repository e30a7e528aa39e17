#include "io/codecs/compressors.h"

#include <blosc.h>
#include <bzlib.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lzf.h>
#include <zstd.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <new>
#include <vector>

#include "engine/base/error.h"
#include "engine/base/shared_library.h"
#include "io/codecs/shuffles.h"

namespace ndc::io {
namespace {

unsigned parameter(CodecParameters parameters, std::size_t index, unsigned otherwise) {
  return index < parameters.size() ? parameters[index] : otherwise;
}

/// Debian has only a shared liblzf, and linking it would slow every start.
template <class Function>
Function* lzf_function(const char* name) {
  static const SharedLibrary library("liblzf.so.1");
  Function* const function = library.function<Function>(name);
  if (function == nullptr) throw Error("lzf needs the library liblzf.so.1, which is not installed");
  return function;
}

unsigned capped_size(std::size_t size) {
  return static_cast<unsigned>(std::min<std::size_t>(size, UINT_MAX));
}

/// The chunks of the lz4 and bitshuffle filters: big-endian sizes of the whole and of a block, and
/// then each block after its own packed size.
class FramedBlocks {
 public:
  explicit FramedBlocks(Bytes data) : rest_(data), total_(take_number(8)), block_(take_number(4)) {}

  std::size_t total() const { return total_; }
  std::size_t block() const { return block_; }
  Bytes rest() const { return rest_; }

  /// Empty if the data ends first.
  Bytes next() { return take(take_number(4)); }

 private:
  Bytes take(std::size_t count) {
    if (count > rest_.size()) return rest_ = {};
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::size_t take_number(std::size_t bytes) {
    std::size_t number = 0;
    for (const std::byte byte : take(bytes))
      number = number << 8 | std::to_integer<std::size_t>(byte);
    return number;
  }

  Bytes rest_;
  std::size_t total_;
  std::size_t block_;
};

bool decode_lz4_block(Bytes data, std::span<std::byte> out) {
  return !data.empty() && std::max(data.size(), out.size()) <= INT_MAX &&
         LZ4_decompress_safe(reinterpret_cast<const char*>(data.data()),
                             reinterpret_cast<char*>(out.data()), static_cast<int>(data.size()),
                             static_cast<int>(out.size())) == std::ssize(out);
}

/// `decompress` is libdeflate's function for one framing of the stream.
std::size_t inflate_with(decltype(libdeflate_zlib_decompress)& decompress, Bytes data,
                         std::span<std::byte> out) {
  thread_local const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)>
      decompressor(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  std::size_t size = 0;
  const libdeflate_result result =
      decompress(decompressor.get(), data.data(), data.size(), out.data(), out.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? size : 0;
}

/// The calling thread's compressor, for the level that is the first parameter.
libdeflate_compressor* deflater_for(CodecParameters parameters) {
  thread_local std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> compressor(
      nullptr, libdeflate_free_compressor);
  thread_local unsigned its_level = 0;
  const unsigned level = std::min(parameter(parameters, 0, 1), 9U);
  if (!compressor || its_level != level)
    compressor.reset(libdeflate_alloc_compressor(static_cast<int>(level)));
  if (!compressor) throw std::bad_alloc();
  its_level = level;
  return compressor.get();
}

}  // namespace

std::size_t decode_raw_deflate(Bytes data, std::span<std::byte> out) {
  return inflate_with(libdeflate_deflate_decompress, data, out);
}

std::uint32_t crc32_of(Bytes data, std::uint32_t before) {
  return libdeflate_crc32(before, data.data(), data.size());
}

std::size_t decode_gzip(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  return inflate_with(libdeflate_zlib_decompress, data, out);
}

std::size_t encode_gzip(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  return libdeflate_zlib_compress(deflater_for(parameters), data.data(), data.size(), out.data(),
                                  out.size());
}

std::size_t decode_gzip_file(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  return inflate_with(libdeflate_gzip_decompress, data, out);
}

std::size_t encode_gzip_file(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  return libdeflate_gzip_compress(deflater_for(parameters), data.data(), data.size(), out.data(),
                                  out.size());
}

std::size_t decode_sized_lz4(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  if (data.size() < 4) return 0;
  const std::size_t size = number_in(text_of(data.first(4)), false);
  return size <= out.size() && decode_lz4_block(data.subspan(4), out.first(size)) ? size : 0;
}

std::size_t encode_sized_lz4(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  if (out.size() < 4 || std::max(data.size(), out.size()) > LZ4_MAX_INPUT_SIZE) return 0;
  auto* const packed = reinterpret_cast<char*>(out.data());
  number_as_bytes(data.size(), 4, false).copy(packed, 4);
  const int size =
      LZ4_compress_default(text_of(data).data(), packed + 4, static_cast<int>(data.size()),
                           static_cast<int>(out.size() - 4));
  return size > 0 ? size + 4 : 0;
}

std::size_t decode_bz2(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  unsigned size = capped_size(out.size());
  const int result = BZ2_bzBuffToBuffDecompress(reinterpret_cast<char*>(out.data()), &size,
                                                const_cast<char*>(text_of(data).data()),
                                                capped_size(data.size()), 0, 0);
  return result == BZ_OK ? size : 0;
}

std::size_t encode_bz2(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  unsigned size = capped_size(out.size());
  const int result = BZ2_bzBuffToBuffCompress(
      reinterpret_cast<char*>(out.data()), &size, const_cast<char*>(text_of(data).data()),
      capped_size(data.size()), std::clamp(static_cast<int>(parameter(parameters, 0, 1)), 1, 9), 0,
      0);
  return result == BZ_OK && data.size() <= UINT_MAX ? size : 0;
}

/// The parameters are the level, the shuffle, the size of an item, and the compressor's code.
std::size_t encode_blosc(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  const char* compressor = nullptr;
  if (blosc_compcode_to_compname(static_cast<int>(parameter(parameters, 3, BLOSC_LZ4)),
                                 &compressor) < 0)
    return 0;
  return std::max(blosc_compress_ctx(static_cast<int>(parameter(parameters, 0, 5)),
                                     static_cast<int>(parameter(parameters, 1, BLOSC_SHUFFLE)),
                                     parameter(parameters, 2, 1), data.size(), data.data(),
                                     out.data(), out.size(), compressor, 0, 1),
                  0);
}

std::size_t decode_zstd(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  thread_local const std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  const std::size_t size =
      ZSTD_decompressDCtx(context.get(), out.data(), out.size(), data.data(), data.size());
  return ZSTD_isError(size) != 0 ? 0 : size;
}

std::size_t encode_zstd(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel,
                         static_cast<int>(parameter(parameters, 0, 0)));
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag,
                         static_cast<int>(parameter(parameters, 1, 0)));
  const std::size_t size =
      ZSTD_compress2(context.get(), out.data(), out.size(), data.data(), data.size());
  // After a failure, the context would refuse the next parameters.
  ZSTD_CCtx_reset(context.get(), ZSTD_reset_session_only);
  return ZSTD_isError(size) != 0 ? 0 : size;
}

std::size_t decode_lzf(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  static auto* const decompress = lzf_function<decltype(lzf_decompress)>("lzf_decompress");
  return data.empty() ? 0
                      : decompress(data.data(), capped_size(data.size()), out.data(),
                                   capped_size(out.size()));
}

std::size_t encode_lzf(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  static auto* const compress = lzf_function<decltype(lzf_compress)>("lzf_compress");
  return compress(data.data(), capped_size(data.size()), out.data(), capped_size(out.size()));
}

std::size_t decode_blosc(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(data.data(), data.size(), &size) != 0 || size > out.size()) return 0;
  return std::max(blosc_decompress_ctx(data.data(), out.data(), size, 1), 0);
}

std::size_t decode_lz4(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  FramedBlocks blocks(data);
  if (blocks.total() > out.size() || blocks.block() == 0) return 0;
  for (std::size_t done = 0; done < blocks.total(); done += blocks.block()) {
    const std::span<std::byte> block =
        out.subspan(done, std::min(blocks.block(), blocks.total() - done));
    const Bytes packed = blocks.next();
    // A block that would not shrink is stored as it is.
    if (packed.size() == block.size()) {
      std::copy(packed.begin(), packed.end(), block.begin());
    } else if (!decode_lz4_block(packed, block)) {
      return 0;
    }
  }
  return blocks.total();
}

std::size_t decode_bitshuffle(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  enum Compressor : std::uint8_t { none = 0, lz4 = 2, zstd = 3 };
  const std::size_t itemsize = parameter(parameters, 2, 0);
  const unsigned codec = parameter(parameters, 4, none);
  if (itemsize == 0 || (codec != none && codec != lz4 && codec != zstd)) return 0;
  FramedBlocks blocks(data);
  const std::size_t total = codec == none ? data.size() : blocks.total();
  std::size_t block_items = codec == none ? parameter(parameters, 3, 0) : blocks.block() / itemsize;
  if (block_items == 0) block_items = std::max<std::size_t>(8192 / itemsize / 8 * 8, 128);
  if (total > out.size() || block_items % 8 != 0) return 0;

  // Items are shuffled eight at a time, and any that are left over follow as they are.
  const std::size_t shuffled = total / itemsize / 8 * 8 * itemsize;
  std::vector<std::byte> unpacked;
  for (std::size_t done = 0; done < shuffled; done += block_items * itemsize) {
    const std::size_t size = std::min(block_items * itemsize, shuffled - done);
    if (codec != none) unpacked.resize(size);
    if (codec == lz4 && !decode_lz4_block(blocks.next(), unpacked)) return 0;
    if (codec == zstd && decode_zstd(blocks.next(), unpacked, {}) != size) return 0;
    unshuffle_bits(codec == none ? data.subspan(done, size) : Bytes(unpacked), itemsize,
                   &out[done]);
  }
  const Bytes rest = codec == none ? data.subspan(shuffled) : blocks.rest();
  if (rest.size() < total - shuffled) return 0;
  std::copy_n(rest.begin(), total - shuffled, out.subspan(shuffled).begin());
  return total;
}

}  // namespace ndc::io
