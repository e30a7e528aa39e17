#include "io/address.h"

#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "io/formats/format.h"
#include "io/replacement.h"

namespace ndc {

bool file_exists(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

void make_folders(const std::string& path) {
  std::error_code failure;
  if (!path.empty()) std::filesystem::create_directories(path, failure);
  if (failure) throw Error("cannot make the folder {}: {}", path, failure.message());
}

std::string with_home_expanded(const std::string& path) {
  const char* home = path.starts_with("~/") ? std::getenv("HOME") : nullptr;
  return home != nullptr ? home + path.substr(1) : path;
}

std::string Address::plain_member() const { return joined(split_member_path(member), "/"); }

Address Address::resolved() const { return {resolve_output_path(path), plain_member()}; }

Address Address::parse(const std::string& given) {
  const std::string text = with_home_expanded(given);
  if (text.find(':') == std::string::npos) return {text, ""};
  std::vector<Address> readings;
  for (auto colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    readings.push_back({text.substr(0, colon), text.substr(colon + 1)});
  }
  readings.push_back({text, ""});
  for (auto reading = readings.rbegin(); reading != readings.rend(); ++reading) {
    if (file_exists(reading->path)) return *reading;
  }
  for (const Address& reading : readings) {
    if (format_by_extension(reading.path) != nullptr) return reading;
  }
  return readings.back();
}

}  // namespace ndc
