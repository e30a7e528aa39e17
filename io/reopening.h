#pragma once

#include "engine/storage/groups/group.h"

namespace ndc {

/// How many files one purpose may keep open: a quarter of what the system allows.
Index descriptor_share();

/// Whether so many files are open that the next should be reopening().
bool are_files_scarce(bool is_costly);

/// Stands for `root` and all below it, but lets the file close when many others are opened after
/// it. The next use then calls `reopen`.
Member reopening(const Member& root, Opener reopen);

}  // namespace ndc
