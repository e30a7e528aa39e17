#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/base/error.h"
#include "engine/storage/file.h"

namespace ndc::io::mtx {

/// The words of a text file, line by line, without any byte order mark.
class Lines {
 public:
  explicit Lines(FilePtr file);

  /// Moves to the next line that has words. False at the end of the file.
  bool next();

  /// The same, passing over comments too.
  bool next_with_data();

  const std::vector<std::string_view>& words() const { return words_; }

  /// An Error about this line.
  Error complaint(std::string_view message) const;

 private:
  bool read_more();

  FilePtr file_;
  Index offset_ = 0;
  std::string text_;
  std::size_t start_ = 0;
  Index number_ = 0;
  bool follows_return_ = false;
  std::vector<std::string_view> words_;
};

}  // namespace ndc::io::mtx
