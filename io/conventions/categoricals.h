#pragma once

#include "io/conventions/convention.h"

// AnnData's arrays that are stored as groups and read as their values: categoricals, and
// nullable arrays, which have a mask. A missing value is an empty string, or NaN among numbers.

namespace ndc::io {

/// AnnData's `encoding-type`, or '' if there is none.
std::string encoding_type(const Metadata& metadata);

/// Sets that, and the `encoding-version` of it that ndc writes.
Metadata with_encoding_type(Metadata metadata, const std::string& type);

bool is_categorical_group(const AttributeReader& group);

GroupPtr codes_and_categories(const std::string& address, const Member& codes,
                              const Member& categories);

Member open_categorical(const GroupPtr& parts);

/// Before version 0.8, AnnData stored the codes with a reference to their categories.
Decoded decode_early_categorical(const Member& codes, const Member& categories,
                                 const std::string& address);

}  // namespace ndc::io
