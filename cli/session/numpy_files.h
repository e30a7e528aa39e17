#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::cli {

class Session;

/// NumPy's functions that read and write files.
std::vector<Builtin> numpy_file_functions(Session& session);

}  // namespace ndc::cli
