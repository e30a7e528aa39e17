#pragma once

#include <functional>
#include <string_view>
#include "engine/storage/file.h"

namespace ndc::io {

/// Takes the next bytes of a stream.
using EmitBytes = std::function<void(std::string_view)>;

/// Writes what it is given to a file, from `offset` on.
EmitBytes writing_to(const FilePtr& file, Index offset);

/// A temporary file of the bytes that `produce` emits. Messages call it `name`.
FilePtr spool(const std::string& name, const std::function<void(const EmitBytes&)>& produce);

}  // namespace ndc::io
