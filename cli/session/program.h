#pragma once

#include "cli/session/session.h"

// The steps before and after a run of a program, whether it is the only run or one of --each.

namespace ndc::cli {

/// Saves the value of the program's last statement.
void save_result(Session& session, const Syntax& program, const Value& result,
                 const std::string& address, const SaveOptions& options);

/// Throws for a name that the program reads anywhere, and that neither it nor the session binds.
void require_known_names(Session& session, const Syntax& program);

/// Does `run`, in a session that only checks, and then looks for unknown names in all that it did
/// not reach. Throws what it finds. Otherwise gives a note on how far it came.
Error check_program(Session& session, const Syntax& program, const std::function<void()>& run);

}  // namespace ndc::cli
