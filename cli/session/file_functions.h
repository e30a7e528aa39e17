#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::cli {

class Session;

/// `load`, `save`, `glob` and the like. The session must outlive them.
std::vector<Builtin> file_functions(Session& session);

/// Throws unless each length is at least 1.
Shape to_chunks(const Value& value);

/// An argument that says where to write. Throws if text from a file would lead it elsewhere.
std::string output_place(const Arguments& given, std::string_view parameter);

int parse_zarr_format(const std::string& text);

char to_delimiter(const Value& value);

}  // namespace ndc::cli
