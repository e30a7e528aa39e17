#include "io/address.h"

#include <vector>

#include "io/formats/format.h"
#include "io/store/paths.h"

namespace ndc::io {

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

}  // namespace ndc::io
