#pragma once

#include "io/format.h"

namespace ndc {

bool is_npy(const File& file);
Member open_npy(const FilePtr& file, const ReadOptions& options);
std::unique_ptr<Edit> edit_npy(const std::string& path);

/// Reads one array from a pipe, to its end, and holds it: in a spill file if it is large.
SourcePtr read_npy_stream(const File& pipe);

/// Hands the bytes of a .npy file to `emit`, in order.
void write_npy_stream(const ArrayType& type, const Fill& fill,
                      const std::function<void(std::string_view)>& emit);

}  // namespace ndc
