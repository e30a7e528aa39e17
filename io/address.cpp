#include "io/address.h"

#include <vector>

#include "io/formats/format.h"
#include "io/formats/zarr/zarr.h"
#include "io/store/paths.h"
#include "io/store/remote/url.h"

namespace ndc::io {

namespace {

/// A port and a query have colons too, so only a known extension or a slash shows a member.
Address split_url(const std::string& url) {
  const std::size_t query = without_query(url).size();
  for (auto colon = url.find(':', origin_of_url(url).size()); colon != url.npos;
       colon = url.find(':', colon + 1)) {
    const std::string path = url.substr(0, colon);
    const std::string member = url.substr(colon + 1);
    if ((member.starts_with('/') && !member.starts_with("//")) ||
        (colon < query && format_by_extension(path) != nullptr))
      return {path, member};
  }
  return {url, ""};
}

Address split_at_colon(const std::string& text) {
  if (text.find(':') == std::string::npos) return {text, ""};
  std::vector<Address> readings;
  for (auto colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    readings.push_back({text.substr(0, colon), text.substr(colon + 1)});
  }
  readings.push_back({text, ""});
  for (auto reading = readings.rbegin(); reading != readings.rend(); ++reading) {
    if (is_input(reading->path)) return *reading;
  }
  for (const Address& reading : readings) {
    if (format_by_extension(reading.path) != nullptr) return reading;
  }
  return readings.back();
}

}  // namespace

std::string Address::plain_member() const { return joined(split_member_path(member), "/"); }

Address Address::resolved() const { return {resolve_output_path(path), plain_member()}; }

bool is_input(const std::string& path) { return file_exists(path) || is_zarr_folder(path); }

Address Address::parse(const std::string& given) {
  if (is_url(given)) return split_url(given);
  Address address = split_at_colon(with_home_expanded(given));
  // The shell completes the name of a folder with a slash.
  const std::string bare(trimmed_end(address.path, "/"));
  if (bare != address.path && (lower_case(bare).ends_with(".zarr") || is_zarr_folder(bare)))
    address.path = bare;
  // A path or a link into a Zarr group names a member, which has its coordinates beside it, and
  // its consolidated metadata above it.
  constexpr std::string_view inside = ".zarr/";
  const bool may_lead_inside =
      address.path.find(inside) == std::string::npos && is_zarr_folder(address.path);
  const std::string path = may_lead_inside ? resolve_output_path(address.path) : address.path;
  const std::size_t found = path.find(inside);
  if (found == std::string::npos || path.find_first_of("*?[") != std::string::npos ||
      file_exists(path))
    return address;
  const std::string store = path.substr(0, found + inside.size() - 1);
  const std::string member = path.substr(found + inside.size());
  const Format* const own = format_by_extension(member);
  const bool is_member = (own == nullptr || own->is_folder()) && member.find("..") == member.npos &&
                         (is_folder(store) ? is_zarr_group(store) : own == nullptr);
  return is_member ? Address{store, "/" + join_member_paths(member, address.plain_member())}
                   : address;
}

}  // namespace ndc::io
