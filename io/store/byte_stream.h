#pragma once

#include <functional>
#include <string_view>
#include "engine/storage/file.h"

namespace ndc::io {

using Bytes = std::span<const std::byte>;

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }
inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// The unsigned integer in up to eight bytes.
std::uint64_t number_in(std::string_view bytes, bool big_endian);

/// The lowest `size` bytes of an integer.
std::string number_as_bytes(std::uint64_t number, Index size, bool big_endian);

/// Takes the next bytes of a stream.
using EmitBytes = std::function<void(std::string_view)>;

/// Writes what it is given to a file, from `offset` on.
EmitBytes writing_to(const FilePtr& file, Index offset);

/// Hands a stretch of a file to `emit`, a piece at a time.
void emit_from(const File& file, Index offset, Index size, const EmitBytes& emit);

/// A temporary file of the bytes that `produce` emits. Messages call it `name`.
FilePtr spool(const std::string& name, const std::function<void(const EmitBytes&)>& produce);

}  // namespace ndc::io
