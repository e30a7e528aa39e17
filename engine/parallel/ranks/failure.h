#pragma once

#include "engine/base/error.h"
#include "engine/base/message.h"

// Errors and warnings on their way from one rank to another.

namespace ndc {

/// Lets places in the script travel. Every rank must name the same scripts in the same order, and
/// keep them.
void note_script(const Script& script);

void put_error(Message& message, const Error& error);
Error take_error(Message& message);

}  // namespace ndc
