#pragma once

#include "cli/session/session.h"

namespace ndc::cli {

/// What `help(topic)` prints. A string is a topic, a function's name, or words to search for.
std::string help_on(const Value& topic, Session& session);

/// Those that are not functions.
Strings help_topics();

}  // namespace ndc::cli
