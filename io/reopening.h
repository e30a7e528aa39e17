#pragma once

#include "engine/storage/file.h"
#include "engine/storage/groups/group.h"

namespace ndc::io {

/// How many files one purpose may keep open: a quarter of what the system allows.
Index descriptor_share();

/// Whether so many files are open that the next should go through reopening(). The limit is lower
/// for a format that `is_costly` to keep open.
bool are_files_scarce(bool is_costly);

/// A proxy for `root` and all below it, which lets the file close when many others are opened after
/// it. The next use then calls `reopen`, and perhaps `parse` with what that gives.
Member reopening(const Member& root, File::Identity identity, std::function<FilePtr()> reopen,
                 const std::function<Member(const FilePtr&)>& parse);

}  // namespace ndc::io
