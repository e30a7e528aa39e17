#pragma once

#include "cli/options.h"
#include "engine/interpreter/calls/builtin.h"

namespace ndc::cli {

class Session;

/// xarray's functions that open and save files.
std::vector<Builtin> dataset_file_functions(Session& session);

/// From xarray's dict of dicts, or for a lone array from one dict.
std::map<std::string, io::RequestedEncoding> to_encodings(const Value& value);

}  // namespace ndc::cli
