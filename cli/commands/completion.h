#pragma once

#include "engine/storage/text_source.h"

namespace ndc::cli {

/// Sorted, each once, and only those that begin with `start` and are safe to show.
Strings completions_of(std::string_view start, Strings candidates);

/// Files and folders, or after a file and a colon its members. Folders and groups end in a slash.
Strings complete_address(const std::string& start);

/// For a shell: what the argument `start` may become, after the argument `previous`.
Strings complete_argument(const std::string& previous, const std::string& start);

}  // namespace ndc::cli
