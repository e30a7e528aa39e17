#pragma once

#include "engine/interpreter/calls/builtin.h"

namespace ndc::cli {

class Session;

/// `print`, `include`, `exit` and the like. The session must outlive them.
std::vector<Builtin> script_functions(Session& session);

}  // namespace ndc::cli
