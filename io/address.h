#pragma once

#include <string>

namespace ndc::io {

/// `FILE`, `FILE:MEMBER`, or `-` for standard input or output.
struct Address {
  std::string path;
  std::string member;

  /// Both parts may hold colons, so an existing file decides where the split is. Failing that, the
  /// split comes after a known extension.
  static Address parse(const std::string& given);

  std::string text() const { return member.empty() ? path : path + ":" + member; }

  /// Without empty parts, "." or slashes at its ends.
  std::string plain_member() const;

  /// The same for all spellings of a place to save to.
  Address resolved() const;

  bool is_standard_stream() const { return path == "-"; }
};

/// Whether there is a file at that path, or a folder that is a Zarr store.
bool is_input(const std::string& path);

}  // namespace ndc::io
