#include "engine/storage/file_dtype.h"

#include <bit>
#include <cstring>

namespace ndc {
namespace {

static_assert(std::endian::native == std::endian::little, "files are written in native order");

template <class Word, class Change>
void change_each(std::byte* data, Index count, Change change) {
  for (Index index = 0; index < count; ++index) {
    Word word;
    std::memcpy(&word, data + index * sizeof word, sizeof word);
    word = change(word);
    std::memcpy(data + index * sizeof word, &word, sizeof word);
  }
}

}  // namespace

bool FileDType::is_native(const std::byte* data, Index count) const {
  if (dtype != DType::boolean) return !big_endian;
  // Real files have true bytes other than 1, and the kernels count on 0 and 1.
  std::byte bits{};
#pragma GCC unroll 4
  for (Index index = 0; index < count; ++index) bits |= data[index];
  return bits <= std::byte{1};
}

void FileDType::decode(std::byte* data, Index count) const {
  if (is_native(data, count)) return;
  if (dtype == DType::boolean)
    return change_each<std::uint8_t>(data, count, [](std::uint8_t byte) { return byte != 0; });
  const Index words = is_complex(dtype) ? 2 * count : count;
  switch (itemsize(real_part_of(dtype))) {
    case 2:
      return change_each<std::uint16_t>(data, words, [](auto x) { return __builtin_bswap16(x); });
    case 4:
      return change_each<std::uint32_t>(data, words, [](auto x) { return __builtin_bswap32(x); });
    case 8:
      return change_each<std::uint64_t>(data, words, [](auto x) { return __builtin_bswap64(x); });
    default: return;
  }
}

}  // namespace ndc
