#pragma once

#include "io/store/folder_draft.h"

namespace ndc::io::zarr {

/// Puts a draft's changes into the store at `target`, each array at once. At no moment is
/// consolidated metadata false, and no file is lost that is not Zarr's.
void commit_changes(FolderDraft& draft, FolderDraft::Changes changes, const std::string& target);

}  // namespace ndc::io::zarr
