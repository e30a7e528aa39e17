#include "io/store/paths.h"

#include <sys/stat.h>
#include <cstdlib>
#include <filesystem>
#include "engine/base/error.h"
#include "io/store/remote/url.h"

namespace ndc::io {

namespace fs = std::filesystem;

bool file_exists(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

void make_folders(const std::string& path) {
  std::error_code failure;
  if (!path.empty()) fs::create_directories(path, failure);
  if (failure)
    throw Error("cannot make the folder {}: {}", path, failure.message())
        .as(class_of_errno(failure.value()));
}

std::string with_home_expanded(const std::string& path) {
  const char* home = path.starts_with("~/") ? std::getenv("HOME") : nullptr;
  return home != nullptr ? home + path.substr(1) : path;
}

std::string resolve_output_path(const std::string& path) {
  constexpr int most_links = 40;
  if (is_url(path)) return path;
  try {
    fs::path target = fs::absolute(path);
    for (int links = 0; links < most_links && fs::is_symlink(target); ++links) {
      target = target.parent_path() / fs::read_symlink(target);
    }
    return fs::weakly_canonical(target);
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot reach {}: {}", path, error.code().message());
  }
}

std::vector<std::string> names_in_folder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code failure;
  for (fs::directory_iterator entry(path.empty() ? "." : path, failure), end;
       !failure && entry != end; entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

std::vector<std::string> names_in_readable_folder(const std::string& path) {
  std::error_code failure;
  if (is_folder(path) && fs::directory_iterator(path, failure) == fs::directory_iterator() &&
      failure)
    throw Error("cannot list {}: {}", path, failure.message());
  return names_in_folder(path);
}

}  // namespace ndc::io
