#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::cli {

class Session;

/// `load`, `save`, `glob` and the like. The session must outlive them.
std::vector<Builtin> file_functions(Session& session);

}  // namespace ndc::cli
