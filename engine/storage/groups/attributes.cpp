#include "engine/storage/groups/attributes.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/base/error.h"
#include "engine/storage/groups/encoding.h"
#include "engine/storage/groups/structure.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "engine/types/calendar.h"

namespace ndc {
namespace {

/// CF spells a degree of latitude or longitude in several ways, and a plain degree is either.
bool are_degrees_of_one_axis(const std::string& first, const std::string& second) {
  const auto direction = [](const std::string& units) {
    const std::string text = lower_case(units);
    return is_among(text, "degrees_north degree_north degrees_n degree_n degreesn degreen") ? 'N'
           : is_among(text, "degrees_east degree_east degrees_e degree_e degreese degreee") ? 'E'
           : is_among(text, "degrees degree deg")                                           ? '*'
                                                                                            : '\0';
  };
  const char one = direction(first);
  const char other = direction(second);
  return one != '\0' && other != '\0' && (one == other || one == '*' || other == '*');
}

/// The unit of time and the fields of the epoch, so that "days since 2000-1-1" equals
/// "day since 2000-01-01 00:00:00". Other units stay as they are.
std::string canonical_units(const std::string& units) {
  const std::size_t since = units.find(" since ");
  if (since == std::string::npos) return std::string(trimmed(units, " "));
  std::string_view epoch = trimmed(std::string_view(units).substr(since + 7), " ");
  for (const std::string_view zone : {"Z", " UTC", "+00:00"}) {
    if (epoch.ends_with(zone)) epoch.remove_suffix(zone.size());
  }
  std::string text = lower_case(trimmed_end(trimmed(units.substr(0, since), " "), "s")) + " since ";
  bool starts_field = true;
  for (const char letter : epoch) {
    if (letter == '0' && starts_field) continue;
    text += letter == 'T' ? ' ' : letter;
    starts_field = std::string_view("-: T").find(letter) != std::string_view::npos;
  }
  if (epoch.find('.') != std::string_view::npos) text.erase(text.find_last_not_of('0') + 1);
  return std::string(trimmed_end(text, ".: "));
}

/// The Gregorian calendar and its proleptic form differ only before October 1582.
bool begins_after_reform(const Metadata& metadata) {
  const std::string units = units_in(metadata);
  const std::size_t since = units.find(" since ");
  return since != std::string::npos && std::strtol(units.c_str() + since + 7, nullptr, 10) > 1582;
}

bool are_decoded_times(const Metadata& metadata) {
  return is_encoded_as(metadata, ElementEncoding::Kind::cf_time);
}

bool enums_conflict(const Metadata& first, const Metadata& second) {
  const std::array encodings{element_encoding_in(first), element_encoding_in(second)};
  if (!encodings[0] || !encodings[1]) return false;
  const std::map<std::string, std::int64_t> codes(encodings[0]->enum_labels.begin(),
                                                  encodings[0]->enum_labels.end());
  std::set<std::int64_t> used;
  for (const auto& label : codes) used.insert(label.second);
  return std::ranges::any_of(encodings[1]->enum_labels, [&](const auto& label) {
    return codes.contains(label.first) ? codes.at(label.first) != label.second
                                       : used.contains(label.second);
  });
}

/// Numbers agree whatever their dtype, and GDAL spells its number as text.
bool have_same_codes(const Metadata& first, const Metadata& second, const std::string& name) {
  const auto numbers_in = [&](const Metadata& metadata) {
    const auto spelt = whole_text_as<double>(lone_string(find_attribute(metadata, name)));
    return spelt ? std::vector{*spelt} : numbers_of_attribute(metadata, name);
  };
  const auto are_same = [](double one, double other) {
    return one == other || (std::isnan(one) && std::isnan(other));
  };
  const std::vector<double> numbers = numbers_in(first);
  return agree_on_attribute(first, second, name) ||
         (!numbers.empty() && std::ranges::equal(numbers, numbers_in(second), are_same));
}

/// The items of GDAL_METADATA that scale the values. Others, such as statistics, do not matter.
std::set<std::string> gdal_scales_in(const Metadata& metadata) {
  const std::string xml = lone_string(find_attribute(metadata, "GDAL_METADATA"));
  std::set<std::string> items;
  for (const std::string_view tag : split_text(xml, "<")) {
    if (tag.find(R"(role="scale")") != tag.npos || tag.find(R"(role="offset")") != tag.npos)
      items.emplace(tag);
  }
  return items;
}

Listing attribute_listing(const Metadata& metadata) {
  return metadata.attributes ? listing_of(metadata.attributes) : Listing{"the attributes"};
}

}  // namespace

Strings attribute_names(const Metadata& metadata) {
  return metadata.attributes ? metadata.attributes->names() : Strings();
}

std::optional<Member> find_attribute(const Metadata& metadata, const std::string& name) {
  try {
    return metadata.attributes ? metadata.attributes->find(name) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string lone_string(const std::optional<Member>& member) {
  const SourcePtr text = member ? text_in(*member) : nullptr;
  return text && text->type().size() == 1 ? read_strings(*text, 0, 1)[0] : "";
}

std::vector<double> numbers_of_attribute(const Metadata& metadata, const std::string& name) {
  const std::optional<Member> value = find_attribute(metadata, name);
  const SourcePtr numbers = value ? numbers_in(*value) : nullptr;
  if (!numbers || !is_ordinary_real(numbers->type().dtype)) return {};
  const std::vector<long double> exact = read_exactly(*numbers, 0, numbers->type().size());
  return {exact.begin(), exact.end()};
}

SourcePtr float_attribute(const std::vector<double>& numbers) {
  const auto array = StoredArray::in_memory(
      {DType::float64, numbers.size() == 1 ? Shape() : Shape{std::ssize(numbers)}});
  std::ranges::copy(numbers, reinterpret_cast<double*>(array->data()));
  return array;
}

Metadata with_attribute(Metadata metadata, const std::string& name,
                        const std::optional<Member>& value) {
  Listing listing = attribute_listing(metadata);
  std::erase_if(listing.members, [&](const auto& member) { return member.first == name; });
  if (value) listing.members.emplace_back(name, [member = *value] { return member; });
  metadata.attributes = listed_group(std::move(listing));
  std::erase(metadata.spent_attributes, name);
  std::erase(metadata.deleted_attributes, name);
  if (!value) metadata.deleted_attributes.push_back(name);
  return metadata;
}

Metadata with_text_attribute(Metadata metadata, const std::string& name, const std::string& text) {
  return with_attribute(std::move(metadata), name, text_in_memory(name, {}, {text}));
}

Metadata without_attributes(Metadata metadata, const Strings& names) {
  if (!metadata.attributes || names.empty()) return metadata;
  Listing listing = listing_of(metadata.attributes);
  std::erase_if(listing.members,
                [&](const auto& member) { return std::ranges::count(names, member.first) > 0; });
  metadata.attributes = listed_group(std::move(listing));
  return metadata;
}

Metadata merged_attributes(Metadata old, const Metadata& saved) {
  Listing listing = attribute_listing(without_attributes(saved, saved.spent_attributes));
  Strings gone = saved.deleted_attributes;
  for (const auto& member : listing.members) gone.push_back(member.first);
  for (auto& member : attribute_listing(without_attributes(old, gone)).members)
    listing.members.push_back(std::move(member));
  old.attributes = listed_group(std::move(listing));
  return old;
}

bool agree_on_attribute(const Metadata& first, const Metadata& second, const std::string& name) {
  const std::array values{find_attribute(first, name), find_attribute(second, name)};
  if (!values[0] || !values[1]) return !values[0] && !values[1];
  // One format holds a single value as a scalar, and another as a list.
  const auto count = [](const Member& member) { return element_count(shape_of(member)); };
  // JSON gives an empty list no dtype.
  if (count(*values[0]) == 0 && count(*values[1]) == 0) return true;
  return have_same_elements(*values[0], *values[1],
                            count(*values[0]) == 1 && count(*values[1]) == 1);
}

std::string units_in(const Metadata& metadata) {
  if (are_decoded_times(metadata)) return "";
  const std::optional<Member> units = find_attribute(metadata, "units");
  return lone_string(units ? units : find_attribute(metadata, "BUNIT"));
}

bool units_differ(const Metadata& first, const Metadata& second) {
  const std::array units{canonical_units(units_in(first)), canonical_units(units_in(second))};
  return !units[0].empty() && !units[1].empty() && units[0] != units[1] &&
         !are_degrees_of_one_axis(units[0], units[1]);
}

std::string calendar_in(const Metadata& metadata) {
  if (are_decoded_times(metadata)) return "";
  const std::string name = lower_case(lone_string(find_attribute(metadata, "calendar")));
  const bool is_time = !name.empty() || units_in(metadata).find(" since ") != std::string::npos;
  const std::optional<Calendar> known = find_calendar(name.empty() && is_time ? "standard" : name);
  return known ? std::string(name_of(*known)) : name;
}

bool calendars_differ(const Metadata& first, const Metadata& second) {
  const auto calendar = [](const Metadata& metadata) {
    std::string name = calendar_in(metadata);
    if (name == "proleptic_gregorian" && begins_after_reform(metadata)) name = "standard";
    return name;
  };
  const std::array names{calendar(first), calendar(second)};
  return !names[0].empty() && !names[1].empty() && names[0] != names[1] &&
         calendar_in(first) != calendar_in(second);
}

std::string conflicting_codes(const Metadata& first, const Metadata& second) {
  if (enums_conflict(first, second)) return "enum";
  const auto both_have = [&](const std::string& name) {
    return find_attribute(first, name) && find_attribute(second, name);
  };
  // These are of CF, GeoTIFF and FITS, and then ImageJ's calibration.
  std::string names = "flag_meanings flag_values flag_masks GDAL_NODATA TNULL";
  if (both_have("cf")) names += " cf c0 c1 c2 c3 c4 vunit";
  for (const std::string_view one : split_text(names)) {
    if (std::string name(one); both_have(name) && !have_same_codes(first, second, name))
      return name;
  }
  return both_have("GDAL_METADATA") && gdal_scales_in(first) != gdal_scales_in(second)
             ? "GDAL_METADATA"
             : "";
}

}  // namespace ndc
