#include "io/codecs/filters.h"

#include <array>
#include <cmath>
#include <cstring>

#include "engine/storage/runs.h"

namespace ndc::io {
namespace {

/// Row `n` has the remainder of each byte followed by `n` zeros, for eight bytes at a step.
constexpr auto crc32c_tables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1 ^ (remainder & 1) * 0x82F63B78;
      table[byte] = remainder;
    }
  }
  return tables;
}();

std::string crc32c_of(Bytes data) {
  std::uint32_t remainder = ~0U;
  for (std::uint64_t word = 0; data.size() >= sizeof word; data = data.subspan(sizeof word)) {
    std::memcpy(&word, data.data(), sizeof word);
    word ^= std::exchange(remainder, 0);
#pragma GCC unroll 8
    for (std::size_t byte = 0; byte < 8; ++byte)
      remainder ^= crc32c_tables[7 - byte][word >> 8 * byte & 0xFF];
  }
  for (const std::byte byte : data)
    remainder =
        remainder >> 8 ^ crc32c_tables[0][(remainder ^ std::to_integer<unsigned>(byte)) & 0xFF];
  return number_as_bytes(~remainder, 4, false);
}

/// `change` works on the stored numbers, in native byte order, and writes the decoded ones.
template <class Change>
std::size_t undo_filter(Bytes data, std::span<std::byte> out, CodecParameters parameters,
                        const Change& change) {
  NumberFilter filter;
  std::memcpy(static_cast<void*>(&filter), parameters.data(), sizeof filter);
  const Index count = std::ssize(data) / itemsize(filter.stored.dtype);
  const Index size = count * itemsize(filter.decoded.dtype);
  if (count == 0 || size > std::ssize(out)) return 0;
  ScratchFrame frame;
  std::byte* const stored = frame.take(std::ssize(data));
  std::ranges::copy(data, stored);
  filter.stored.decode(stored, count);
  change(filter, stored, count);
  filter.decoded.decode(out.data(), count);
  return size;
}

/// Every cast goes through one of these, so that there is no loop for each pair of dtypes.
template <class Wide>
void cast_through(DType from, const std::byte* numbers, Index count, DType to, std::byte* out) {
  constexpr Index step = 1024;
  std::array<Wide, step> wide;
  for (Index done = 0; done < count; done += step) {
    const Index some = std::min(step, count - done);
    visit_type(OrdinaryReals{}, from, [&]<class T>() {
      const T* const first = reinterpret_cast<const T*>(numbers) + done;
      std::transform(first, first + some, wide.begin(),
                     [](T number) { return static_cast<Wide>(number); });
    });
    visit_type(OrdinaryReals{}, to, [&]<class T>() {
      std::transform(
          wide.begin(), wide.begin() + some, reinterpret_cast<T*>(out) + done, [](Wide number) {
            if constexpr (std::floating_point<Wide> && std::integral<T>) {
              return static_cast<T>(std::abs(number) < 0x1p63 ? static_cast<std::int64_t>(number)
                                                              : 0);
            } else {
              return static_cast<T>(number);
            }
          });
    });
  }
}

}  // namespace

void cast_numbers(DType from, const std::byte* numbers, Index count, DType to, std::byte* out) {
  (is_integer(from) && is_integer(to) ? cast_through<std::int64_t>
                                      : cast_through<double>)(from, numbers, count, to, out);
}

std::size_t check_crc32c(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  if (data.size() < 4 || data.size() - 4 > out.size()) return 0;
  const Bytes content = data.first(data.size() - 4);
  if (crc32c_of(content) != text_of(data.last(4))) return 0;
  std::ranges::copy(content, out.begin());
  return content.size();
}

std::size_t append_crc32c(Bytes data, std::span<std::byte> out, CodecParameters /*parameters*/) {
  if (data.size() + 4 > out.size()) return 0;
  std::ranges::copy(bytes_of(crc32c_of(data)), std::ranges::copy(data, out.begin()).out);
  return data.size() + 4;
}

std::vector<unsigned> NumberFilter::parameters() const {
  std::vector<unsigned> words(sizeof *this / sizeof(unsigned));
  std::memcpy(words.data(), this, sizeof *this);
  return words;
}

std::size_t undo_delta(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  return undo_filter(
      data, out, parameters, [&](const NumberFilter& filter, std::byte* stored, Index count) {
        cast_numbers(filter.stored.dtype, stored, count, filter.decoded.dtype, out.data());
        visit_type(OrdinaryReals{}, filter.decoded.dtype, [&]<class T>() {
          using Sum = std::conditional_t<std::integral<T>, std::uint64_t, T>;
          T* const numbers = reinterpret_cast<T*>(out.data());
          for (Index index = 1; index < count; ++index)
            numbers[index] = static_cast<T>(static_cast<Sum>(numbers[index]) +
                                            static_cast<Sum>(numbers[index - 1]));
        });
      });
}

std::size_t undo_rescaling(Bytes data, std::span<std::byte> out, CodecParameters parameters) {
  return undo_filter(
      data, out, parameters, [&](const NumberFilter& filter, std::byte* stored, Index count) {
        if (filter.scale == 1 && filter.offset == 0)
          return cast_numbers(filter.stored.dtype, stored, count, filter.decoded.dtype, out.data());
        // NumPy computes in float64, unless the stored numbers are float32.
        const DType dtype = filter.stored.dtype == DType::float32 ? DType::float32 : DType::float64;
        ScratchFrame frame;
        std::byte* const values = frame.take(count * itemsize(dtype));
        cast_numbers(filter.stored.dtype, stored, count, dtype, values);
        visit_type(Types<float, double>{}, dtype, [&]<class T>() {
          for (T& value : std::span(reinterpret_cast<T*>(values), count))
            value = value / static_cast<T>(filter.scale) + static_cast<T>(filter.offset);
        });
        cast_numbers(dtype, values, count, filter.decoded.dtype, out.data());
      });
}

}  // namespace ndc::io
