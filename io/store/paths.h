#pragma once

#include <string>
#include <vector>

// Paths and folders of the local file system.

namespace ndc::io {

/// Reads a leading `~/` as the shell would have, had it not been in quotes.
std::string with_home_expanded(const std::string& path);

/// Makes a folder and those above it, unless they are there.
void make_folders(const std::string& path);

/// Whether something other than a folder has this path.
bool file_exists(const std::string& path);

bool is_folder(const std::string& path);

/// The absolute path of the file that writing to `path` would change, whether or not it exists.
std::string resolve_output_path(const std::string& path);

/// The names in a folder, or none if it cannot be listed. An empty path is the working folder.
std::vector<std::string> names_in_folder(const std::string& path);

/// The same, but a folder that cannot be read does not pass for an empty one: that throws.
std::vector<std::string> names_in_readable_folder(const std::string& path);

}  // namespace ndc::io
