#pragma once

#include "engine/storage/groups/group.h"

// Reading, comparing and changing attributes.

namespace ndc {

Strings attribute_names(const Metadata& metadata);

/// Nothing if there is none of that name, or it cannot be read.
std::optional<Member> find_attribute(const Metadata& metadata, const std::string& name);

/// Empty unless it is one string.
std::string lone_string(const std::optional<Member>& member);

/// Empty unless the attribute holds integers, float32 or float64.
std::vector<double> numbers_of_attribute(const Metadata& metadata, const std::string& name);

/// An array of float64, without axes if there is one number.
SourcePtr float_attribute(const std::vector<double>& numbers);

/// Sets one attribute, or deletes it if there is no value.
Metadata with_attribute(Metadata metadata, const std::string& name,
                        const std::optional<Member>& value);
Metadata with_text_attribute(Metadata metadata, const std::string& name, const std::string& text);

Metadata without_attributes(Metadata metadata, const Strings& names);

/// The attributes of a group after another is saved over it.
Metadata merged_attributes(Metadata old, const Metadata& saved);

/// Whether both lack it, or have the same value.
bool agree_on_attribute(const Metadata& first, const Metadata& second, const std::string& name);

/// The attribute `units`, or FITS's `BUNIT`, or "". Times that were decoded have none, nor a
/// calendar: their dtype says all.
std::string units_in(const Metadata& metadata);

/// Whether both have units, and those are more than other spellings of one.
bool units_differ(const Metadata& first, const Metadata& second);

/// CF's name for the calendar of a time, whichever alias the attribute has. Otherwise "".
std::string calendar_in(const Metadata& metadata);

/// Whether both are times, and the same number could be another date in each.
bool calendars_differ(const Metadata& first, const Metadata& second);

/// What gives the same number another meaning in each, although both declare it: "enum", or the
/// name of an attribute such as `flag_meanings` or `GDAL_NODATA`. Otherwise "". Units are apart.
std::string conflicting_codes(const Metadata& first, const Metadata& second);

}  // namespace ndc
