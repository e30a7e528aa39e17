#pragma once

#include <nlohmann/json.hpp>

#include "engine/storage/groups/group.h"

// JSON documents in Zarr and TIFF, and the attributes in them.

namespace ndc::io {

using Json = nlohmann::json;

/// Also takes the NaN and Infinity that Python writes. Throws unless it is an object.
Json parse_document(std::string_view text, const std::string& name);
std::string document_text(const Json& document);

/// Nothing unless it is a number, NaN or an infinity.
std::optional<double> float_in(const Json& value);

/// Null if `object` lacks it, or is none.
const Json& field(const Json& object, std::string_view name);

/// A string, a number or a rectangular list of either becomes an array. Anything else becomes its
/// JSON as a string, which attributes_as_json() turns back.
GroupPtr attributes_from_json(const Json& attributes, const std::string& owner);
Json attributes_as_json(const Metadata& metadata);

/// Nothing unless it is valid.
std::optional<std::string> from_base64(std::string_view text);
std::string as_base64(std::string_view bytes);

}  // namespace ndc::io
