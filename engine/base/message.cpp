#include "engine/base/message.h"

#include "engine/base/error.h"

namespace ndc {
namespace {

std::size_t words_for(std::size_t bytes) {
  return (bytes + sizeof(Message::Word) - 1) / sizeof(Message::Word);
}

}  // namespace

void Message::append(const void* data, std::size_t size) {
  if (size == 0) return;
  const std::size_t start = words_.size();
  words_.resize(start + words_for(size));
  std::memcpy(&words_[start], data, size);
}

const std::byte* Message::next(std::size_t size) {
  if (words_for(size) > words_.size() - taken_)
    throw Error("a message from another process is cut short");
  const Word* const first = words_.data() + std::exchange(taken_, taken_ + words_for(size));
  return reinterpret_cast<const std::byte*>(first);
}

Message& Message::put_bytes(std::span<const std::byte> bytes) {
  put(bytes.size()).append(bytes.data(), bytes.size());
  return *this;
}

std::span<const std::byte> Message::take_bytes() {
  const auto size = take<std::size_t>();
  return {next(size), size};
}

std::string Message::take_text() {
  const std::span<const std::byte> bytes = take_bytes();
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

Message& Message::put_texts(const std::vector<std::string>& texts) {
  put(texts.size());
  for (const std::string& text : texts) put_text(text);
  return *this;
}

std::vector<std::string> Message::take_texts() {
  std::vector<std::string> texts(take<std::size_t>());
  for (std::string& text : texts) text = take_text();
  return texts;
}

Message& Message::put_rest_of(const Message& other) {
  words_.insert(words_.end(), other.words_.begin() + other.taken_, other.words_.end());
  return *this;
}

}  // namespace ndc
