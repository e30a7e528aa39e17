#pragma once

#include <cstddef>
#include <memory>

#include "engine/base/index.h"

namespace ndc {

/// Buffers may exceed the budget by this much, so that one thread has room to work however small
/// the budget is. With the program itself it stays inside the 64 MiB that users are promised.
inline constexpr Index budget_allowance = 34 * mebibyte;

/// Where the bytes of a Buffer come from, if not from the default allocator.
class Allocator {
 public:
  virtual ~Allocator() = default;
  virtual std::byte* allocate(Index size, Index alignment) = 0;
  virtual void release(std::byte* data, Index size) = 0;
};
using AllocatorPtr = std::shared_ptr<Allocator>;

/// Uninitialised, cache-line-aligned bytes that count against the memory budget. All elements of
/// arrays live in Buffers.
// NOLINTNEXTLINE(bugprone-exception-escape): only the first call of budget() can throw.
class Buffer {
 public:
  Buffer() = default;

  /// Throws if this would go past the budget and its allowance.
  explicit Buffer(Index size, AllocatorPtr allocator = nullptr);

  std::byte* data() const { return data_.get(); }
  Index size() const { return data_ ? data_.get_deleter().size : 0; }

 private:
  struct Release {
    Index size;
    AllocatorPtr allocator;
    void operator()(std::byte* data) const;
  };
  std::unique_ptr<std::byte, Release> data_{nullptr, Release{0, nullptr}};
};

/// The bytes in all live Buffers.
Index buffer_bytes_in_use();

/// Whether so many more bytes of results may stay in memory rather than spill. They get half of the
/// budget, and the other half is for tiles and chunks.
bool fits_in_memory(Index bytes, Index bytes_in_use = buffer_bytes_in_use());

/// The highest buffer_bytes_in_use() since the last call, with which the tests check that stages
/// stay within the budget.
Index take_buffer_peak();

/// Throws, saying what budget would do, unless `bytes` more can be allocated.
void require_memory(Index bytes);

/// The same, for `work` that needs all of some data at once and has no way to stream it.
void require_memory_for(std::string_view work, Index bytes);

}  // namespace ndc
