#include "io/formats/array_groups.h"

#include "io/conventions/saving/categorical_parts.h"
#include "io/conventions/sparse_groups.h"

namespace ndc::io {

std::optional<ArrayGroup> as_array_group(const Item& item, const StoreOptions& options,
                                         const std::string& address) {
  const bool is_matrix = is_sparse(item.structure);
  const GroupPtr parts = is_matrix ? sparse_group_parts(item, address) : categorical_parts(item);
  if (!parts) return std::nullopt;
  ArrayGroup group{is_matrix ? parts->metadata() : item.metadata, {}};
  for (const std::string& name : parts->names()) {
    const bool has_shape_of_item = !is_matrix && name != "categories";
    group.parts.push_back({item_copying(member_at(parts, name), join_member_paths(item.path, name)),
                           {.compression = options.compression,
                            .chunks = has_shape_of_item ? options.chunks : Shape(),
                            .shards = has_shape_of_item ? options.shards : Shape()}});
  }
  return group;
}

}  // namespace ndc::io
