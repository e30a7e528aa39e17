#pragma once

#include "io/files.h"

namespace ndc::io {

struct Match {
  Address address;

  /// Set for a file whose members could not be searched, or none of which match.
  std::optional<Error> failure = {};
  bool is_folder = false;
};

/// What `*`, `?`, `[..]` and `**` in an address stand for, among files and among their members, in
/// natural order. Nothing if it is no pattern: a name that exists is never one.
std::optional<std::vector<Match>> expand_glob(const std::string& pattern, const Files& files,
                                              const ReadOptions& options);

/// As expand_glob(), without folders. Throws if there is no match.
std::optional<std::vector<Match>> expand_input(const std::string& pattern, const Files& files,
                                               const ReadOptions& options);

/// The files and folders that match, as for Python's `glob`: a colon is part of a name.
Strings matching_paths(const std::string& pattern, const Files& files);

}  // namespace ndc::io
