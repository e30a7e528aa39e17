#include "io/codecs/deflate_stream.h"

#include <zlib.h>

#include "engine/base/error.h"
#include "engine/base/interrupt.h"

namespace ndc::io {
namespace {

constexpr Index deflate_step = 256 * kibibyte;

/// Runs one step of the library, and gives what it wrote.
template <class Step>
std::string_view advance_stream(z_stream& stream, std::string& room, const Step& step) {
  throw_if_interrupted();
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = room.size();
  step();
  return std::string_view(room).substr(0, room.size() - stream.avail_out);
}

void feed_stream(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = bytes.size();
}

}  // namespace

void inflate_stream(const File& packed, const EmitBytes& emit, std::optional<Index> most) {
  constexpr int any_header = MAX_WBITS + 32;
  z_stream stream{};
  if (inflateInit2(&stream, any_header) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, inflateEnd);
  std::string room(most.value_or(deflate_step), '\0');
  std::string piece;
  for (Index offset = 0, done = 0; !most || done < *most;) {
    if (stream.avail_in == 0) {
      piece = packed.bytes_at(offset, std::ssize(room));
      offset += std::ssize(piece);
      feed_stream(stream, piece);
    }
    int result = Z_OK;
    const std::string_view bytes =
        advance_stream(stream, room, [&] { result = inflate(&stream, Z_NO_FLUSH); });
    if (result == Z_BUF_ERROR)
      throw Error("{} is truncated: its compressed data does not end", packed.name());
    if (result != Z_OK && result != Z_STREAM_END)
      throw Error("{} is damaged: it does not unpack", packed.name());
    emit(bytes);
    done += std::ssize(bytes);
    if (result == Z_OK) continue;
    if (!packed.has_at(offset - stream.avail_in, "\x1f\x8b")) break;
    inflateReset(&stream);
  }
  packed.require_unchanged();
}

void deflate_stream(DeflateHeader header, int level,
                    const std::function<void(const EmitBytes&)>& produce, const EmitBytes& emit) {
  constexpr int usual_memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS + (header == DeflateHeader::gzip ? 16 : 0),
                   usual_memory_level, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  std::string room(deflate_step, '\0');
  const auto pass_on = [&](std::string_view bytes, int flush) {
    feed_stream(stream, bytes);
    do {
      emit(advance_stream(stream, room, [&] { deflate(&stream, flush); }));
    } while (stream.avail_out == 0);
  };
  produce([&](std::string_view bytes) { pass_on(bytes, Z_NO_FLUSH); });
  pass_on({}, Z_FINISH);
}

}  // namespace ndc::io
