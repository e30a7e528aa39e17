#pragma once

#include "io/formats/format.h"
#include "io/formats/npy/header.h"

namespace ndc::io {

bool is_npy(const File& file);
Member open_npy(const FilePtr& file, const ReadOptions& options);
void write_npy(const Replacement& replacement, const Item& item, const StoreOptions& options);
std::optional<Appender> append_to_npy(const Replacement& replacement, const Item& item,
                                      const StoreOptions& options);

/// The warning for a file or a pipe that goes on after its array.
Error more_after_array(const std::string& name, bool is_another_array);

/// The header of a .npy file that begins at `offset` of another.
NpyHeader npy_header_at(const File& file, Index offset, const std::string& address);

Member open_npy_at(const FilePtr& file, Index offset, const std::string& address);

/// Writes a .npy file into another, and returns where it ends. Numbers are left to `fills`.
Index write_npy_at(const FilePtr& file, Index offset, const Item& item, PendingFills& fills);

/// Reads an array of numbers from a pipe, to its end, and materialises it, in a spill file if it is
/// large. Null if the pipe holds anything else, of which `consumed` is then the start.
SourcePtr read_npy_stream(const File& pipe, std::string& consumed, const IoScheduler& scheduler);

/// Hands the bytes of a .npy file to `emit`, in order.
void write_npy_stream(const Item& item, const EmitBytes& emit);

}  // namespace ndc::io
