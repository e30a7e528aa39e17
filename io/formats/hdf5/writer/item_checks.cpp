#include "io/formats/hdf5/writer/item_checks.h"

#include <set>

#include "io/formats/hdf5/reader.h"
#include "io/formats/hdf5/writer/links.h"

namespace ndc::io::hdf5 {

void warn_of_members_left(const Output& output, std::span<const Item> items) {
  if (!items[0].is_group()) return;
  std::set<std::string> saved(output.cleared.begin(), output.cleared.end());
  for (const Item& item : items) {
    for (std::string path = item.path; !path.empty(); path = parent_member_path(path))
      saved.insert(path);
    // Coordinates are saved with their arrays.
    for (const std::string& name : dimension_names_in(item.structure))
      saved.insert(join_member_paths(parent_member_path(item.path), name));
  }
  const Lock lock;
  Strings kept;
  for (const Item& item : items) {
    if (!item.is_group() || !is_taken(output, item, true)) continue;
    const std::string address = output.address_of(item.path);
    const auto object =
        std::make_shared<Object>(open_inside(output, "/" + item.path), output.opened, address);
    const GroupPtr group = plain_group_in(open_group(object, address, {}));
    for (const std::string& name : group ? group->names() : Strings()) {
      if (const std::string path = join_member_paths(item.path, name); !saved.contains(path))
        kept.push_back("/" + path);
    }
  }
  warn_of_kept_members(output.file->name(), kept);
}

}  // namespace ndc::io::hdf5
