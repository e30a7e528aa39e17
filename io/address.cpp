#include "io/address.h"

#include <sys/stat.h>

#include <vector>

#include "io/format.h"

namespace ndc {

bool file_exists(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
}

Address Address::parse(const std::string& text) {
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
