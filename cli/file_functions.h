#pragma once

#include "parser/builtins/builtin.h"

namespace ndc {

class Session;
struct SessionOptions;

/// `load`, `fromfile` and `save`. Both arguments must outlive them.
std::vector<Builtin> file_functions(Session& session, const SessionOptions& options);

}  // namespace ndc
