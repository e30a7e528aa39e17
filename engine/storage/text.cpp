#include "engine/storage/text.h"

#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>

#include "engine/base/error.h"
#include "engine/storage/budget.h"
#include "engine/storage/file.h"

namespace ndc {
namespace {

// The last byte of an element is the length of a short string. A long one has this bit there, with
// its length below it and its address in the other word.
constexpr std::uint64_t long_flag = std::uint64_t{1} << 63;
constexpr Index longest_inline = sizeof(Text) - 1;

constexpr Index text_block_bytes = 64 * kibibyte;

/// The bytes of long strings that no TemporaryText owns.
class TextHeap {
 public:
  /// At least that many bytes, for one thread to fill.
  std::span<char> take_block(Index bytes) {
    bytes = round_up(bytes, text_block_bytes);
    const std::lock_guard lock(mutex_);
    if (bytes_in_memory_ + bytes <= budget().memory / 16) {
      bytes_in_memory_ += bytes;
      return in_memory_.emplace_back(bytes);
    }
    if (std::ssize(free_) < bytes) map_more(bytes);
    if ((bytes_since_release_ += bytes) > least_mapping) release_mapped_pages();
    return std::exchange(free_, free_.subspan(bytes)).first(bytes);
  }

  /// Takes the pages of the spill file out of resident memory. They come back when they are read.
  void release_pages() {
    if (!has_spilled_.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(mutex_);
    release_mapped_pages();
  }

 private:
  static constexpr Index least_mapping = 8 * mebibyte;

  void release_mapped_pages() {
    bytes_since_release_ = 0;
    for (const std::span<char> part : mapped_) madvise(part.data(), part.size(), MADV_DONTNEED);
  }

  void map_more(Index bytes) {
    // They grow, so that there are few to release.
    bytes = std::max({bytes, least_mapping, round_up(spilled_bytes_ / 4, least_mapping)});
    if (!spill_) spill_ = File::create_spill();
    // Otherwise a full disk would be a signal, at some later write.
    spill_->reserve(spilled_bytes_, bytes);
    void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                            spill_->descriptor(), spilled_bytes_);
    if (data == MAP_FAILED) throw os_error("map", spill_->name());
    spilled_bytes_ += bytes;
    free_ = mapped_.emplace_back(static_cast<char*>(data), bytes);
    has_spilled_ = true;
  }

  std::mutex mutex_;
  std::vector<std::vector<char>> in_memory_;
  Index bytes_in_memory_ = 0;
  FilePtr spill_;
  Index spilled_bytes_ = 0;
  Index bytes_since_release_ = 0;
  std::vector<std::span<char>> mapped_;
  std::span<char> free_;
  std::atomic<bool> has_spilled_ = false;
};

TextHeap& text_heap() {
  // It is never destroyed, since a thread may still read text as the process ends.
  static TextHeap& heap = *new TextHeap;
  return heap;
}

thread_local TemporaryText* temporary_text = nullptr;

char* take_text_bytes(Index bytes) {
  if (temporary_text != nullptr) return temporary_text->take(bytes);
  thread_local std::span<char> free;
  if (std::ssize(free) < bytes) free = text_heap().take_block(bytes);
  return std::exchange(free, free.subspan(bytes)).data();
}

Text text_of_parts(std::string_view first, std::string_view second) {
  const std::size_t size = first.size() + second.size();
  const auto copy_to = [&](char* bytes) {
    second.copy(bytes + first.copy(bytes, first.size()), second.size());
    return bytes;
  };
  if (size > longest_inline) {
    const char* const bytes = copy_to(take_text_bytes(static_cast<Index>(size)));
    return {reinterpret_cast<std::uintptr_t>(bytes), long_flag | size};
  }
  Text text{};
  copy_to(reinterpret_cast<char*>(&text))[longest_inline] = static_cast<char>(size);
  return text;
}

}  // namespace

Text make_text(std::string_view bytes) { return text_of_parts(bytes, {}); }

std::string_view view_of(const Text& text) {
  if (text.high < long_flag) return {reinterpret_cast<const char*>(&text), text.high >> 56};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the word holds a pointer.
  return {reinterpret_cast<const char*>(text.low), text.high - long_flag};
}

bool are_equal(const Text& first, const Text& second) {
  return first.high == second.high &&
         (first.low == second.low || first.high == 0 ||
          (first.high >= long_flag && view_of(first) == view_of(second)));
}

int compare(const Text& first, const Text& second) {
  return view_of(first).compare(view_of(second));
}

Text concatenated(const Text& first, const Text& second) {
  if (is_missing(first) || is_missing(second)) return missing_text;
  return text_of_parts(view_of(first), view_of(second));
}

TemporaryText::TemporaryText() : outer_(std::exchange(temporary_text, this)) {}

TemporaryText::~TemporaryText() {
  temporary_text = outer_;
  text_heap().release_pages();
}

char* TemporaryText::take(Index bytes) {
  if (free_bytes_ < bytes)
    free_bytes_ = std::ssize(blocks_.emplace_back(std::max(bytes, text_block_bytes)));
  free_bytes_ -= bytes;
  return blocks_.back().data() + free_bytes_;
}

}  // namespace ndc
