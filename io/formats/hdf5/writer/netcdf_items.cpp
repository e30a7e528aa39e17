#include "io/formats/hdf5/writer/netcdf_items.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/base/warnings.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/bit_format.h"
#include "io/conventions/cf_packing.h"
#include "io/formats/hdf5/characters.h"
#include "io/formats/hdf5/dimensions.h"
#include "io/formats/hdf5/hdf5.h"
#include "io/formats/hdf5/writer/links.h"

namespace ndc::hdf5 {
namespace {

void require_netcdf_name(const std::string& name) {
  constexpr std::size_t longest = 256;
  if (name.size() <= longest) return;
  throw Error("the name '{}...' is past netCDF's limit of {} bytes", first_characters(name, 20),
              longest);
}

void require_netcdf_columns(const Member& table, const std::string& address) {
  for (const std::string& name : table_in(table)->names()) {
    const std::string kind = kind_name(member_at(table, name));
    const std::optional<DType> dtype = find_dtype(kind);
    if (dtype && is_ordinary_real(*dtype)) continue;
    throw Error(
        "cannot save {}: netCDF programs cannot read a table with a column of {}, such as '{}'",
        address, kind, name)
        .hint("save dict(t), for a variable from each column, or name the file .h5");
  }
}

Item with_float32_for_float16(Item item, const std::string& address) {
  if (!item.numbers || item.numbers->type.dtype != DType::float16) return item;
  if (is_sparse(item.structure))
    throw Error("cannot save {}: netCDF has no float16", address).hint("add --dtype float32");
  warn(Error("netCDF has no float16, so {} is saved as float32", address)
           .hint("to keep float16, name the file .h5"));
  const auto widen = [](const std::byte* halves, Index count, std::byte* out) {
    float16_format.decode({halves, 2, false}, count, DType::float32, out);
  };
  item =
      encoded(with_element_encoding(std::move(item), {.dtype = DType::float32, .encode = widen}));
  item.metadata = without_element_encoding(std::move(item.metadata));
  item.is_encoded = false;
  return item;
}

/// Gives an item one of netCDF's types.
Item with_netcdf_type(Item item, const std::string& address) {
  if (const auto encoding = element_encoding_in(item.metadata);
      encoding && !netcdf_stores(*encoding)) {
    if (item.is_encoded)
      throw Error("cannot save {}: it is in a netCDF file, which has no {}", address,
                  encoding->stored_type)
          .hint("add --dtype float32");
    item.metadata = without_element_encoding(std::move(item.metadata));
  }
  item.metadata.has_no_shape = false;
  const ElementEncodingPtr encoding = element_encoding_in(item.metadata);
  if (item.numbers && item.numbers->type.dtype == DType::boolean) {
    // As xarray does.
    item = with_element_encoding(std::move(item), {.dtype = DType::int8});
    item.metadata = with_text_attribute(std::move(item.metadata), "dtype", "bool");
  }
  if (item.numbers) return item;
  if (table_in(*item.records)) {
    require_netcdf_columns(*item.records, address);
    return item;
  }
  if (is_encoded_as(item.metadata, ElementEncoding::Kind::characters))
    return as_characters(item, item.metadata);
  TextArray text = *std::get<TextPtr>(*item.records);
  if (!encoding) text.fixed_bytes = 0;
  item.records = shared(std::move(text));
  return item;
}

/// CDO and NCO take NaN for a gap only if the attribute says so.
Metadata with_nan_fill(const Item& item) {
  const DType dtype = item.numbers ? item.numbers->type.dtype : DType::boolean;
  if (kind_of(dtype) != NumberKind::real || find_attribute(item.metadata, "_FillValue"))
    return item.metadata;
  if (const auto encoding = element_encoding_in(item.metadata)) {
    const bool has_other_gaps = !encoding->encode || !item.metadata.encoding->fill.empty() ||
                                encoding->dtype != dtype ||
                                find_attribute(item.metadata, "missing_value");
    if (has_other_gaps) return item.metadata;
  }
  return with_attribute(item.metadata, "_FillValue", one_number(NAN, dtype));
}

/// A copy with --raw of a dimension scale is one through its attributes.
bool is_raw_scale(const Item& item) {
  return lone_string(find_attribute(item.metadata, "CLASS")) == "DIMENSION_SCALE" &&
         std::ranges::count(item.metadata.spent_attributes, "CLASS") == 0;
}

class NetcdfItems {
 public:
  NetcdfItems(Output& output, std::span<const Item> items, const StoreOptions& options)
      : output_(output), options_(options) {
    for (const Item& item : items) {
      const Strings names = dimension_names_in(item.structure);
      for (std::size_t axis = 0; axis < names.size(); ++axis) {
        require_netcdf_name(names[axis]);
        lengths_[join_member_paths(parent_member_path(item.path), names[axis])] =
            item.shape()[axis];
        const std::optional<Member> coordinates = item.structure->dimensions[axis].coordinates();
        if (coordinates) note_unlimited(metadata_of(*coordinates));
        if (is_unlimited_in_file(names[axis], item.path)) unlimited_.insert(names[axis]);
      }
      note_unlimited(item.metadata);
    }
  }

  Item adapted(Item item) const {
    const std::string address = output_.address_of(item.path);
    for (const std::string& name : split_member_path(item.path)) require_netcdf_name(name);
    if (item.is_group()) return with_data_model(std::move(item));
    item = with_float32_for_float16(std::move(item), address);
    if (is_sparse(item.structure)) return item;
    const std::string renamed = join_member_paths(
        parent_member_path(item.path), std::string(renamed_by_netcdf) + last_name(item.path));
    const auto [at_path, at_renamed] = [&] {
      const Lock lock;
      return std::pair(find_dataset(output_, item.path), find_dataset(output_, renamed));
    }();
    const DatasetPtr old = at_renamed                      ? at_renamed
                           : at_path && !is_bare(*at_path) ? at_path
                                                           : nullptr;
    if (old && (options_.append || options_.no_clobber)) {
      if (at_renamed) item.path = renamed;
      return item;
    }
    if (is_raw_scale(item)) {
      if (item.shape().size() == 1) return item;
      item.metadata = without_attributes(std::move(item.metadata), {"CLASS", "NAME"});
    }
    if (!item.structure) item.structure = dimensions_for_plain(item, old, at_path);
    const Strings names = dimension_names_in(item.structure);
    const bool is_coordinate =
        names == Strings{last_name(item.path)} && !(item.records && table_in(*item.records));
    if (is_coordinate && at_renamed) output_.cleared.push_back(renamed);
    if (!is_coordinate && (at_renamed || (at_path && !old) || lengths_.contains(item.path)))
      item.path = renamed;
    if (!is_coordinate) item.metadata = with_nan_fill(item);
    // Under another name, the copy of a coordinate variable is an ordinary one.
    item.metadata.is_dimension_scale = is_coordinate;
    Encoding encoding = encoding_in(item.metadata);
    encoding.unlimited_dimensions.assign(unlimited_.begin(), unlimited_.end());
    item.metadata.encoding = shared(std::move(encoding));
    return with_netcdf_type(std::move(item), address);
  }

 private:
  static bool is_bare(const Dataset& dataset) {
    const Lock lock;
    return is_bare_dimension(dataset.id());
  }

  void note_unlimited(const Metadata& metadata) {
    for (const std::string& name : encoding_in(metadata).unlimited_dimensions)
      unlimited_.insert(name);
  }

  bool is_unlimited_in_file(const std::string& name, std::string path) const {
    const Lock lock;
    while (!name.empty() && !path.empty()) {
      path = parent_member_path(path);
      const DatasetPtr scale = find_dataset(output_, join_member_paths(path, name));
      if (scale && is_scale(scale->id())) return is_unlimited(*scale);
    }
    return false;
  }

  /// Only a new file takes the mark of the classic model from the one that it is a copy of.
  Item with_data_model(Item group) const {
    const Lock lock;
    H5G_info_t root;
    if (group.path.empty() && H5Gget_info(output_.id(), &root) >= 0 && root.nlinks == 0)
      std::erase(group.metadata.spent_attributes, "_nc3_strict");
    return group;
  }

  /// Those of the variable that it replaces, if they fit, or else of a dimension of its own name.
  StructurePtr dimensions_for_plain(const Item& item, const DatasetPtr& old,
                                    const DatasetPtr& at_path) const {
    const Lock lock;
    const Shape shape = item.shape();
    if (StructurePtr before = old ? dimensions_of(old, old->shape) : nullptr) {
      const bool fits =
          shape_of(open_dataset(old, {})) == shape && before->dimensions.size() == shape.size();
      const std::string names = joined(dimension_names_in(before));
      warn(
          Error(
              fits
                  ? "{} keeps its dimensions ({}), which the new array fits but does not name"
                  : "{} loses its dimensions ({}), as the new array has another shape and no names",
              old->address, names)
              .hint("name them with named(x, NAMES)"));
      if (fits) return before;
    }
    const auto used = lengths_.find(item.path);
    const std::optional<Index> length = at_path && !old          ? dimension_length(*at_path)
                                        : used != lengths_.end() ? std::optional(used->second)
                                                                 : std::nullopt;
    if (length && shape == Shape{*length}) return structure_with_names({last_name(item.path)});
    return nameless_dimensions(shape.size());
  }

  Output& output_;
  const StoreOptions& options_;
  std::map<std::string, Index>
      lengths_;  ///< Of the items' dimensions, by the paths of their scales.
  std::set<std::string> unlimited_;
};

}  // namespace

std::vector<Item> for_netcdf(Output& output, std::vector<Item> items, const StoreOptions& options) {
  if (options.compression && options.compression->codec == "lzf")
    throw Error("{} is a netCDF file, which cannot be compressed with lzf", output.file->name());
  const NetcdfItems adapter(output, items, options);
  for (Item& item : items) {
    if (item.link_target)
      throw Error("cannot save {}: netCDF has no links", output.address_of(item.path));
    item = adapter.adapted(std::move(item));
  }
  return items;
}

Item as_netcdf_coordinates(Item item, const std::string& address) {
  return with_netcdf_type(with_float32_for_float16(std::move(item), address), address);
}

Member as_netcdf_attribute(const std::string& name, const Member& value) {
  require_netcdf_name(name);
  const Index size = element_count(shape_of(value));
  const Shape shape = shape_of(value).size() > 1 ? Shape{size} : shape_of(value);
  if (const auto* strings = std::get_if<TextPtr>(&value)) {
    // netCDF's usual text is one string of fixed length. Its other kind is a list of varying ones.
    TextArray text = **strings;
    text.shape = shape;
    const bool is_char = shape.empty() && (name != "_FillValue" || text.fixed_bytes == 1);
    text.fixed_bytes = is_char
                           ? std::max<Index>({std::ssize(lone_string(value)), text.fixed_bytes, 1})
                       : size == 0 ? text.fixed_bytes
                                   : 0;
    return shared(std::move(text));
  }
  const auto* stored = std::get_if<SourcePtr>(&value);
  if (stored == nullptr || is_complex((*stored)->type().dtype))
    throw Error("netCDF has no attribute of {}, such as '{}'", kind_name(value), name);
  const SourcePtr numbers =
      (*stored)->type().dtype == DType::float16 ? decoded_floats(*stored, float16_format) : *stored;
  const ArrayType type{
      numbers->type().dtype == DType::boolean ? DType::int8 : numbers->type().dtype, shape};
  const auto flat = StoredArray::in_memory(type);
  if (size > 0) read_run(*numbers, 0, size, flat->data());
  return with_metadata(flat, [size] { return Metadata{.has_no_shape = size == 0}; });
}

std::string netcdf_path(const std::string& path) {
  const std::string name = last_name(path);
  return name.starts_with(renamed_by_netcdf)
             ? before_last_name(path) + name.substr(renamed_by_netcdf.size())
             : path;
}

StructurePtr nameless_dimensions(std::size_t count) {
  return count == 0 ? nullptr
                    : std::make_shared<Structure>(Structure{std::vector<Dimension>(count)});
}

}  // namespace ndc::hdf5
