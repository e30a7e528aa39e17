#pragma once

#include "io/formats/zarr/array_spec.h"

// Zarr's names and settings for the codecs in ndc's table. Those of version 2 are numcodecs'.

namespace ndc::io::zarr {

/// The two parts of version 3's `{"name": .., "configuration": ..}`, or of a bare name.
std::pair<std::string, Json> named_settings(const Json& extension);

Json in_version_2_terms(const Json& codec);

/// Null for a compressor that version 3's specification lacks.
Json in_version_3_terms(const Json& compressor, Index itemsize);

/// Sets the pipeline of a spec that has its element, from codecs in version 2's terms.
void add_byte_codecs(const std::vector<Json>& codecs, ArraySpec& spec);

}  // namespace ndc::io::zarr
