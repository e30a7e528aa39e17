#pragma once

#include <string>

namespace ndc {

/// `FILE`, `FILE:MEMBER`, or `-` for standard input or output.
struct Address {
  std::string path;
  std::string member;

  /// Both parts may hold colons, so an existing file decides where the split is. Failing that, the
  /// split comes after a known extension.
  static Address parse(const std::string& text);

  bool is_standard_stream() const { return path == "-"; }
};

/// Whether something other than a folder has this path.
bool file_exists(const std::string& path);

}  // namespace ndc
