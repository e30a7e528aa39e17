#include "io/formats/mtx/lines.h"

#include <algorithm>

#include "engine/base/interrupt.h"

namespace ndc::io::mtx {
namespace {

constexpr Index longest_line = 16 * mebibyte;

constexpr auto ends_line = [](char byte) { return byte == '\n' || byte == '\r'; };
constexpr auto is_blank = [](char byte) { return byte == ' ' || byte == '\t'; };

}  // namespace

Lines::Lines(FilePtr file) : file_(std::move(file)) {
  if (file_->has_at(0, byte_order_mark)) offset_ = std::ssize(byte_order_mark);
}

bool Lines::read_more() {
  throw_if_interrupted();
  text_.erase(0, std::exchange(start_, 0));
  if (std::ssize(text_) > longest_line)
    throw Error("line {} of {} is longer than {}, which is the limit", number_ + 1, file_->name(),
                byte_size_text(longest_line));
  const std::string more = file_->bytes_at(offset_, std::max(256 * kibibyte, std::ssize(text_)));
  file_->require_unchanged();
  offset_ += std::ssize(more);
  text_ += more;
  return !more.empty();
}

bool Lines::next() {
  for (words_.clear(); words_.empty();) {
    const auto find_end = [&] {
      return std::find_if(text_.begin() + static_cast<Index>(start_), text_.end(), ends_line);
    };
    auto end = find_end();
    for (bool has_more = true; end == text_.end() && has_more; end = find_end())
      has_more = read_more();
    if (start_ == text_.size()) return false;
    const bool completes_break = follows_return_ && text_[start_] == '\n';
    follows_return_ = end != text_.end() && *end == '\r';
    number_ += completes_break ? 0 : 1;
    for (auto word = text_.begin() + static_cast<Index>(start_);
         (word = std::find_if_not(word, end, is_blank)) != end;) {
      const auto word_end = std::find_if(word, end, is_blank);
      words_.emplace_back(std::exchange(word, word_end), word_end);
    }
    start_ = std::min<std::size_t>(end - text_.begin() + 1, text_.size());
  }
  return true;
}

bool Lines::next_with_data() {
  while (next()) {
    if (!words_[0].starts_with('%')) return true;
  }
  return false;
}

Error Lines::complaint(std::string_view message) const {
  Error error("line {} of {}: {}", number_, file_->name(), message);
  const auto has_hard_space = [](std::string_view word) {
    return word.find("\u00a0") != word.npos;
  };
  if (std::any_of(words_.begin(), words_.end(), has_hard_space))
    error.hint("the line has a no-break space; make it a plain one");
  return error;
}

}  // namespace ndc::io::mtx
