#pragma once

#include "engine/base/error.h"
#include "engine/base/message.h"

// Errors and warnings as messages. Their places must be in scripts given to register_script().

namespace ndc::parallel {

void put_error(Message& message, const Error& error);
Error take_error(Message& message);

}  // namespace ndc::parallel
