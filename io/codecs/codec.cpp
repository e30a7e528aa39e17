#include "io/codecs/codec.h"

#include <algorithm>
#include <array>
#include "engine/base/error.h"
#include "io/codecs/compressors.h"
#include "io/codecs/filters.h"
#include "io/codecs/shuffles.h"

namespace ndc::io {

const Codec& codec_named(std::string_view name) {
  static constexpr std::array table = std::to_array<Codec>({
      {"gzip", decode_gzip, encode_gzip},
      {"zstd", decode_zstd, encode_zstd},
      {"lzf", decode_lzf, encode_lzf},
      {"blosc", decode_blosc},
      {"zarr blosc", decode_blosc, encode_blosc},
      {"gzip file", decode_gzip_file, encode_gzip_file},
      {"sized lz4", decode_sized_lz4, encode_sized_lz4},
      {"bz2", decode_bz2, encode_bz2},
      {"crc32c", check_crc32c, append_crc32c},
      {"delta", undo_delta},
      {"rescale", undo_rescaling},
      {"lz4", decode_lz4},
      {"bitshuffle", decode_bitshuffle},
      {"shuffle", unshuffle_bytes, shuffle_bytes},
  });
  return *std::ranges::find(table, name, &Codec::name);
}

Compression parse_compression(const std::string& text) {
  if (text == "none") return {text};
  const std::size_t colon = std::min(text.find(':'), text.size());
  // gzip's level 1 is several times as fast as the usual 4 to 6, and within about 10% of the size.
  Compression compression{text.substr(0, colon), text.starts_with("zstd") ? 3 : 1};
  if (text != "lzf" && compression.codec != "gzip" && compression.codec != "zstd") {
    throw Error("unknown compression '{}'", text)
        .hint("the choices are gzip[:LEVEL], zstd[:LEVEL], lzf and none");
  }
  if (colon == text.size()) return compression;
  const int highest = compression.codec == "gzip" ? 9 : 22;
  compression.level = whole_text_as<int>(text.substr(colon + 1)).value_or(-1);
  if (compression.level < 0 || compression.level > highest)
    throw Error("the level of {} goes from 0 to {}, but got '{}'", compression.codec, highest,
                text);
  return compression;
}

}  // namespace ndc::io
