#include "io/formats/hdf5/writer/links.h"

#include "engine/base/warnings.h"
#include "io/conventions/categoricals.h"
#include "io/conventions/sparse_groups.h"
#include "io/formats/hdf5/attributes.h"
#include "io/formats/hdf5/link_count.h"

namespace ndc::io::hdf5 {
namespace {

herr_t refuse_external_link(const char* /*file*/, const char* /*group*/,
                            const char* /*target_file*/, const char* /*target*/,
                            unsigned* /*flags*/, hid_t /*access*/, void* /*context*/) {
  return -1;
}

hid_t utf8_link(const Output& output) {
  static const hid_t creation = check(H5Pcreate(H5P_LINK_CREATE), output.action());
  check(H5Pset_char_encoding(creation, H5T_CSET_UTF8), output.action());
  return creation;
}

}  // namespace

bool exists(const Output& output, const std::string& path) {
  return !output.is_cleared(path) && H5Lexists(output.id(), path.c_str(), H5P_DEFAULT) > 0;
}

Handle open_inside(const Output& output, const std::string& path) {
  const Handle access(H5Pcreate(H5P_LINK_ACCESS), output.action());
  check(H5Pset_elink_cb(access, refuse_external_link, nullptr), output.action());
  const hid_t opened = H5Oopen(output.id(), path.c_str(), access);
  if (opened < 0) {
    throw Error("cannot save into {}: /{} is a link to another file or to nothing",
                output.file->name(), path);
  }
  return {opened, output.action()};
}

DatasetPtr find_dataset(const Output& output, const std::string& path) {
  H5L_info_t link;
  if (output.is_cleared(path) || H5Lget_info(output.id(), path.c_str(), &link, H5P_DEFAULT) < 0 ||
      link.type != H5L_TYPE_HARD)
    return nullptr;
  Handle object = open_inside(output, path);
  if (H5Iget_type(object) != H5I_DATASET) return nullptr;
  const std::string address = output.address_of(path);
  return dataset_in(output.opened, std::move(object), address);
}

bool is_taken(const Output& output, const Item& item, bool replaces) {
  const std::string address = output.address_of(item.path);
  const std::vector<std::string> names = split_member_path(item.path);
  if (joined(names, "/") != item.path || item.path.find('\0') != std::string::npos)
    throw Error("cannot save {}: HDF5 does not allow that name", address);
  std::string path;
  for (const std::string& name : names) {
    path = join_member_paths(path, name);
    if (!exists(output, path)) return false;
    const bool needs_group = path != item.path || item.is_group();
    H5L_info_t link;
    check(H5Lget_info(output.id(), path.c_str(), &link, H5P_DEFAULT), output.action());
    if (!needs_group && replaces && link.type != H5L_TYPE_HARD) return true;
    const Handle object = open_inside(output, path);
    const bool is_group = H5Iget_type(object) == H5I_GROUP;
    if (needs_group && !is_group) throw Error("cannot save {}: /{} is not a group", address, path);
    const AttributeReader attributes = attribute_reader(object, address);
    if (needs_group && is_sparse_group(attributes))
      throw Error("cannot save {}: /{} is a sparse array, not a group", address, path)
          .hint("replace it as a whole");
    if (needs_group) continue;
    if (item.link_target && is_group && basic_info(object, output.action()).rc > 1) return true;
    if (is_group && !is_sparse_group(attributes) && !is_categorical_group(attributes)) {
      throw Error("cannot save {}: it is a group, whose members would be lost", address)
          .hint("name an array inside it, or add --replace");
    }
    if (replaces && !item.structure && !output.is_netcdf() &&
        H5Aexists(object, "DIMENSION_LIST") > 0) {
      warn(Error("{} loses its dimension scales when it is replaced", address)
               .hint("name them with named(x, NAMES)"));
    }
  }
  return true;
}

Handle open_or_create_group(const Output& output, const std::string& path) {
  std::string reached;
  for (const std::string& name : split_member_path(path)) {
    reached = join_member_paths(reached, name);
    if (exists(output, reached)) continue;
    output.reserve(0);
    Handle(H5Gcreate2(output.id(), reached.c_str(), utf8_link(output),
                      group_creation(H5P_GROUP_CREATE, output.is_netcdf()), H5P_DEFAULT),
           output.action())
        .close(output.action());
  }
  return open_inside(output, path.empty() ? "/" : path);
}

void link(const Output& output, hid_t object, const std::string& path) {
  const std::size_t name_start = path.rfind('/') + 1;
  const Handle parent =
      name_start > 0 ? open_or_create_group(output, path.substr(0, name_start)) : Handle();
  output.reserve(0);
  if (exists(output, path)) unlink(output, path);
  check(H5Olink(object, name_start > 0 ? parent : output.id(), path.c_str() + name_start,
                utf8_link(output), H5P_DEFAULT),
        output.action());
  set_count_to_one_link(object, output.action());
}

void link_again(const Output& output, const std::string& target, const std::string& path,
                bool is_soft) {
  open_or_create_group(output, parent_member_path(path));
  output.reserve(0);
  if (exists(output, path)) unlink(output, path);
  const std::string absolute = "/" + target;
  check(is_soft ? H5Lcreate_soft(absolute.c_str(), output.id(), path.c_str(), utf8_link(output),
                                 H5P_DEFAULT)
                : H5Lcreate_hard(output.id(), absolute.c_str(), output.id(), path.c_str(),
                                 utf8_link(output), H5P_DEFAULT),
        output.action());
}

void clear(const Output& output, const std::string& path) {
  if (!path.empty()) return exists(output, path) ? unlink(output, path) : void();
  Strings names;
  check(H5Literate(output.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names),
        output.action());
  for (const std::string& name : names) {
    // Named types stay, because the new datasets may use them.
    H5O_info_t info;
    if (H5Oget_info_by_name2(output.id(), name.c_str(), &info, H5O_INFO_BASIC, H5P_DEFAULT) < 0 ||
        info.type != H5O_TYPE_NAMED_DATATYPE)
      unlink(output, name);
  }
  names.clear();
  check(H5Aiterate2(output.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect_name, &names),
        output.action());
  for (const std::string& name : names) {
    if (name != "_NCProperties") check(H5Adelete(output.id(), name.c_str()), output.action());
  }
}

void unlink(const Output& output, const std::string& path) {
  output.opened->open_objects_at(path);
  check(H5Ldelete(output.id(), path.c_str(), H5P_DEFAULT), output.action());
}

}  // namespace ndc::io::hdf5
