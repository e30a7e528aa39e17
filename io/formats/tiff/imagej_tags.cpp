#include "io/formats/tiff/imagej_tags.h"

#include <algorithm>
#include <array>
#include <bit>

namespace ndc::io::tiff {
namespace {

/// Each kind of entry, by its code in a big-endian file.
constexpr std::array<std::pair<std::string_view, const char*>, 4> entry_kinds{
    {{"info", "Info"}, {"labl", "Labels"}, {"rang", "Ranges"}, {"luts", "LUTs"}}};

Json decoded_entry(std::string_view kind, std::string_view bytes, bool big_endian) {
  if (kind == "info" || kind == "labl")
    return Recoder(big_endian ? "UTF-16BE" : "UTF-16LE", "UTF-8")
        .convert(std::string(bytes))
        .value_or("");
  Json numbers = Json::array();
  for (const std::size_t size = kind == "rang" ? 8 : 1; bytes.size() >= size;
       bytes.remove_prefix(size)) {
    const std::uint64_t bits = number_in(bytes.substr(0, size), big_endian);
    numbers.push_back(size == 1 ? Json(bits) : Json(std::bit_cast<double>(bits)));
  }
  return numbers;
}

std::string encoded_entry(std::string_view kind, const Json& value) {
  if (value.is_string())
    return Recoder("UTF-8", "UTF-16LE").convert(value.get<std::string>()).value_or("");
  std::string bytes;
  for (const Json& item : value) {
    const double number = float_in(item).value_or(0);
    bytes +=
        kind == "rang"
            ? number_as_bytes(std::bit_cast<std::uint64_t>(number), 8, false)
            : number_as_bytes(item.is_number_integer() ? item.get<std::uint64_t>() : 0, 1, false);
  }
  return bytes;
}

bool has_several(std::string_view kind) { return kind == "labl" || kind == "luts"; }

}  // namespace

Json imagej_attributes(const Tags& tags, bool* has_more) {
  Json attributes = Json::object();
  if (!tags.contains(code::imagej_counts) || !tags.contains(code::imagej_metadata))
    return attributes;
  std::span<const double> sizes = tags.find(code::imagej_counts)->second.numbers;
  std::string_view rest = tags.find(code::imagej_metadata)->second.text;
  const bool big_endian = rest.starts_with("IJIJ");
  const auto take = [&] {
    const double size =
        sizes.front() >= 0 ? std::min(sizes.front(), static_cast<double>(rest.size())) : 0;
    sizes = sizes.subspan(1);
    return std::exchange(rest, rest.substr(static_cast<std::size_t>(size)))
        .substr(0, static_cast<std::size_t>(size));
  };
  // After its signature, the header has a code and a count for each kind of entry that follows.
  const std::string_view header = sizes.empty() ? "" : take();
  for (std::size_t at = 4; at + 8 <= header.size(); at += 8) {
    std::string kind(header.substr(at, 4));
    if (!big_endian) std::ranges::reverse(kind);
    const auto* const known =
        std::ranges::find(entry_kinds, kind, &decltype(entry_kinds)::value_type::first);
    if (known == entry_kinds.end() && has_more != nullptr) *has_more = true;
    for (auto left = number_in(header.substr(at + 4, 4), big_endian); left > 0 && !sizes.empty();
         --left) {
      const std::string_view bytes = take();
      if (known == entry_kinds.end()) continue;
      Json& value = attributes[known->second];
      (has_several(kind) ? value.emplace_back() : value) = decoded_entry(kind, bytes, big_endian);
    }
  }
  return attributes;
}

void add_imagej_tags(const Json& attributes, Tags& tags) {
  std::string header = "JIJI";
  std::string entries;
  std::vector<double> sizes{0};
  for (const auto& [kind, name] : entry_kinds) {
    const Json& value = field(attributes, name);
    if (value.is_null()) continue;
    const Json items = has_several(kind) && value.is_array() ? value : Json::array({value});
    header.append(kind.rbegin(), kind.rend()) += number_as_bytes(items.size(), 4, false);
    for (const Json& item : items) {
      const std::string bytes = encoded_entry(kind, item);
      sizes.push_back(static_cast<double>(bytes.size()));
      entries += bytes;
    }
  }
  if (sizes.size() == 1) return;
  sizes[0] = static_cast<double>(header.size());
  tags.emplace(code::imagej_counts, Tag{TagType::uint32, sizes});
  tags.emplace(code::imagej_metadata, Tag{TagType::bytes, {}, header + entries});
}

}  // namespace ndc::io::tiff
