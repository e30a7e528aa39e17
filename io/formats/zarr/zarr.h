#pragma once

#include "io/formats/format.h"
#include "io/store/object_store.h"

namespace ndc::io {

/// Whether the folder is an array or a group.
bool is_zarr_folder(const std::string& path);
bool is_zarr_group(const std::string& path);

/// The node at `path` of a store. Nothing if there is none.
std::optional<Member> open_zarr_store(const ObjectStorePtr& store, const std::string& path,
                                      const ReadOptions& options);

bool is_zipped_zarr(const File& file);
Member open_zipped_zarr(const FilePtr& file, const ReadOptions& options);

std::unique_ptr<Edit> edit_zarr(const Format& format, Replacement& lock,
                                const StoreOptions& options);

/// Opens what copy_to() of such an Edit has written.
Member open_zarr_draft(const FilePtr& description, const ReadOptions& options);

bool zarr_stores(const ElementEncoding& elements);

}  // namespace ndc::io
