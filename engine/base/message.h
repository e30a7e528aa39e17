#pragma once

#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "engine/base/index.h"

namespace ndc {

/// Values for another process of the same program, to be taken in the order in which they were
/// put. Each is aligned to a word.
class Message {
 public:
  using Word = std::uint64_t;

  template <class T>
  Message& put(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    append(&value, sizeof value);
    return *this;
  }
  template <class T>
  T take() {
    T value;
    std::memcpy(static_cast<void*>(&value), next(sizeof value), sizeof value);
    return value;
  }

  Message& put_bytes(std::span<const std::byte> bytes);
  /// They stay in the message.
  std::span<const std::byte> take_bytes();

  Message& put_text(std::string_view text) { return put_bytes(std::as_bytes(std::span(text))); }
  std::string take_text();

  Message& put_texts(const std::vector<std::string>& texts);
  std::vector<std::string> take_texts();

  template <class T>
  Message& put_list(const std::vector<T>& items) {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= sizeof(Word));
    return put_bytes(std::as_bytes(std::span(items)));
  }
  template <class T>
  std::vector<T> take_list() {
    const std::span<const std::byte> bytes = take_bytes();
    const auto* const first = reinterpret_cast<const T*>(bytes.data());
    return {first, first + bytes.size() / sizeof(T)};
  }

  /// Adds what has not been taken of another.
  Message& put_rest_of(const Message& other);

  /// The serialised form of all that was put.
  std::vector<Word>& words() { return words_; }

 private:
  void append(const void* data, std::size_t size);
  const std::byte* next(std::size_t size);

  std::vector<Word> words_;
  std::size_t taken_ = 0;
};

}  // namespace ndc
