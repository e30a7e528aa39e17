#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::cli {

class Session;

/// The functions of Python's `os` and `glob` that look at files.
std::vector<Builtin> os_functions(Session& session);

}  // namespace ndc::cli
