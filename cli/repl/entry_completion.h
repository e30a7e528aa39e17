#pragma once

#include "cli/repl/line_editor.h"
#include "cli/session/session.h"

namespace ndc::cli {

/// What may stand where an entry has been typed up to: a command, a name, a method, a member, or
/// inside a string an address. It runs nothing.
Completions complete_entry(const std::string& before, Session& session);

}  // namespace ndc::cli
