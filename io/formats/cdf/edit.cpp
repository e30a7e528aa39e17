#include <algorithm>
#include <cctype>

#include "engine/base/warnings.h"
#include "engine/storage/composite/derived.h"
#include "engine/storage/groups/attributes.h"
#include "engine/storage/runs.h"
#include "io/codecs/filters.h"
#include "io/codecs/recode.h"
#include "io/conventions/cf_packing.h"
#include "io/conventions/characters.h"
#include "io/conventions/convention.h"
#include "io/conventions/saving/appending.h"
#include "io/conventions/saving/fill_values.h"
#include "io/conventions/saving/netcdf_types.h"
#include "io/conventions/saving/variable_plan.h"
#include "io/formats/cdf/cdf.h"
#include "io/store/replacement.h"

namespace ndc::io::cdf {
namespace {

Error not_classic(const std::string& address, std::string_view what) {
  return Error("cannot save {}: it is in a classic netCDF file, which has no {}", address, what)
      .hint("save to a new .nc file, which is netCDF-4");
}

void require_name(const std::string& name) {
  require_netcdf_name(name);
  if (name.empty() || !is_utf8(name) || one_line(name) != name || name.find('/') != name.npos ||
      name.ends_with(' ') ||
      (is_ascii(name.substr(0, 1)) && name[0] != '_' && std::isalnum(name[0]) == 0))
    throw Error("netCDF does not allow the name '{}'", name);
}

/// Text becomes characters, in a dimension that fits its longest string.
Item with_string_length(Item item) {
  if (!item.records || is_encoded_as(item.metadata, ElementEncoding::Kind::characters)) return item;
  const Index longest = std::max<Index>(longest_string_in(*text_in(*item.records)), 1);
  item = with_element_encoding(
      std::move(item), {.kind = ElementEncoding::Kind::characters, .string_length = longest});
  item.metadata =
      with_text_attribute(without_attributes(item.metadata, {"_FillValue"}), "_Encoding", "utf-8");
  return item;
}

/// Each save goes to a scratch file, and commit() writes the whole file anew.
class ClassicEdit final : public Edit {
 public:
  explicit ClassicEdit(Replacement& replacement)
      : replacement_(replacement),
        scratch_(replacement.scratch_file()),
        contents_(read_contents(replacement.original())) {}

  void save(std::span<const Item> given, const StoreOptions& options) override {
    check(given, options);
    Contents next = contents_;
    if (options.replace && given[0].path.empty())
      next = {.version = next.version, .unlimited = next.unlimited};
    std::erase_if(next.variables, [&](const Variable& variable) {
      return std::ranges::count(options.outdated, variable.name) > 0;
    });
    std::map<std::string, VariableShape> shapes;
    for (const Variable& variable : next.variables) {
      VariableShape& shape =
          shapes[variable.name] = {variable.dimensions, variable.stored->type().shape};
      if (!holds_strings(next, variable)) continue;
      shape.dimensions.pop_back();
      shape.shape.pop_back();
    }
    const GroupPtr group = open_contents(next, file(), {});
    const VariablesBefore before{
        file(), [&](const std::string& /*group*/) { return std::cref(shapes); },
        [&](const std::string& path) { return member_at(group, path); }, true, next.unlimited};
    std::vector<Item> items(given.begin(), given.end());
    const std::vector<Item> rows =
        options.append ? take_appended_rows(before, items) : std::vector<Item>();
    items = with_coordinate_variables(before, std::move(items));
    if (given[0].is_group() && !options.append && !options.no_clobber) {
      for (const Item& item : items) shapes.erase(item.path);
      Strings kept;
      for (const auto& entry : shapes) kept.push_back(entry.first);
      warn_of_kept_members(file(), kept);
    }
    PendingFills fills;
    for (const Item& item : rows) append(next, member_at(group, item.path), item, fills);
    for (const Item& item : items) {
      if (item.is_group()) {
        next.metadata = classic_attributes(merged_attributes(next.metadata, item.metadata));
      } else {
        put(next, item, options, fills);
      }
    }
    fills.finish();
    if (const auto history =
            history_after(find_attribute(next.metadata, "history"), options.history))
      next.metadata = with_text_attribute(next.metadata, "history", *history);
    update_dimensions(next);
    header_for(next, file());
    contents_ = std::move(next);
  }  // namespace

  Member content(const ReadOptions& options) const override {
    return open_contents(contents_, file(), options);
  }

  void copy_to(const File& empty) override { write_contents(contents_, empty); }

  void commit() override {
    write_contents(contents_, *replacement_.draft());
    replacement_.commit();
  }

 private:
  const std::string& file() const { return scratch_->name(); }
  std::string address_of(const Item& item) const { return file() + ":/" + item.path; }

  void check(std::span<const Item> items, const StoreOptions& options) const {
    if (options.compression && options.compression->codec != "none")
      throw not_classic(address_of(items[0]), "compression");
    if (!options.chunks.empty()) throw not_classic(address_of(items[0]), "chunks");
    if (options.in_place)
      throw Error("{} is classic netCDF, which cannot be edited in place", file());
    check_together(items, options, file());
    for (const Item& item : items) {
      if (item.is_group() ? !item.path.empty() : item.path.find('/') != std::string::npos)
        throw not_classic(address_of(item), "groups");
      if (is_sparse(item.structure)) throw not_classic(address_of(item), "sparse arrays");
      if (item.records && table_in(*item.records)) throw not_classic(address_of(item), "tables");
      if (item.numbers && is_complex(item.numbers->type.dtype))
        throw not_classic(address_of(item), "complex numbers");
      if (options.no_clobber && contents_.find(item.path) != nullptr)
        throw already_exists(address_of(item));
    }
  }

  /// With `fill`, that is the dtype which _FillValue must have.
  Metadata classic_attributes(const Metadata& metadata, std::optional<DType> fill = {}) const {
    std::vector<std::pair<std::string, Member>> values;
    for_each_attribute(metadata, [&](const std::string& name, const Member& given) {
      require_name(name);
      const SourcePtr value = std::get<SourcePtr>(as_netcdf_attribute(name, given));
      const ArrayType& type = value->type();
      if (is_text(type.dtype) && type.size() != 1)
        throw Error("classic netCDF has no attribute with a list of strings, such as '{}'", name);
      DType dtype = name == "_FillValue" && fill && !is_text(type.dtype) ? *fill : type.dtype;
      if (is_text(dtype) || (dtype == type.dtype && contents_.has_dtype(dtype)))
        return void(values.emplace_back(name, value));
      if (!contents_.has_dtype(dtype)) {
        const auto fits = [](long double number) {
          return number >= INT32_MIN && number <= INT32_MAX;
        };
        dtype = std::ranges::all_of(read_exactly(*value, 0, type.size()), fits) ? DType::int32
                                                                                : DType::float64;
      }
      const auto cast = StoredArray::in_memory({dtype, type.shape});
      cast_exactly(item_copying(value, name).numbers.value(), dtype, "the attribute " + name,
                   "classic netCDF needs that")
          .fill(*cast);
      values.emplace_back(name, cast);
    });
    return {attribute_group(file(), std::move(values))};
  }

  SourcePtr staged(const Item::Numbers& numbers, const std::string& address, PendingFills& fills) {
    const FileExtent extent{scratch_, scratch_end_, numbers.type, address};
    auto sink = std::make_unique<FileSink>(extent);
    scratch_end_ += numbers.type.nbytes();
    fills.add(numbers, std::move(sink));
    return std::make_shared<FileSource>(extent);
  }

  /// Before CDF-5 there are no unsigned or 64-bit integers. Times become float64, as is usual.
  Item::Numbers in_classic_dtype(const Item& item, bool is_times) const {
    const DType dtype = item.numbers->type.dtype;
    if (contents_.has_dtype(dtype)) return *item.numbers;
    const DType other = is_times                ? DType::float64
                        : dtype == DType::uint8 ? DType::int16
                                                : DType::int32;
    const std::string reason = formatted("this version of classic netCDF has no {}", dtype);
    if (!is_times) warn(Error("{}, so {} is saved as {}", reason, address_of(item), other));
    return cast_exactly(*item.numbers, other, address_of(item), reason);
  }

  void put(Contents& contents, Item item, const StoreOptions& options, PendingFills& fills) {
    const std::string address = address_of(item);
    const bool is_characters = item.records.has_value();
    const bool is_times =
        item.numbers && (is_time(item.numbers->type.dtype) ||
                         is_encoded_as(item.metadata, ElementEncoding::Kind::cf_time));
    item = with_float32_for_small_floats(with_string_length(std::move(item)), address);
    if (!item.metadata.is_dimension_scale) item.metadata = with_nan_fill(item);
    item = encoded(with_fill_applied(with_netcdf_type(std::move(item), address), address));
    Strings dimensions = dimension_names_in(item.structure);
    if (is_characters) {
      const Index length = item.shape().back();
      const auto is_other = [&](const auto& known) {
        return known.first == dimensions.back() && known.second != length;
      };
      if (dimensions.back().empty() || std::ranges::any_of(contents.dimensions, is_other))
        dimensions.back() = formatted("string{}", length);
    }
    require_name(item.path);
    for (const std::string& name : dimensions) require_name(name);
    if (contents.unlimited.empty() && !dimensions.empty() &&
        !(is_characters && dimensions.size() == 1) &&
        ((options.append && !item.is_fixed) ||
         std::ranges::count(encoding_in(item.metadata).unlimited_dimensions, dimensions[0]) > 0))
      contents.unlimited = dimensions[0];
    const Item::Numbers numbers = is_characters ? *item.numbers : in_classic_dtype(item, is_times);
    Variable variable{item.path, dimensions, classic_attributes(item.metadata, numbers.type.dtype),
                      staged(numbers, address, fills), is_characters};
    const auto old = std::ranges::find(contents.variables, item.path, &Variable::name);
    (old != contents.variables.end() ? *old : contents.variables.emplace_back()) =
        std::move(variable);
  }

  void append(Contents& contents, const Member& decoded, const Item& item, PendingFills& fills) {
    Variable& variable = *std::ranges::find(contents.variables, item.path, &Variable::name);
    const Item rows = stored_like(decoded, item);
    const ArrayType type = variable.stored->type();
    const Index count = rows_added(variable.stored, rows);
    std::vector<SourcePtr> parts;
    for (const MosaicPiece& piece : pieces_of(*variable.stored)) parts.push_back(piece.source);
    if (parts.empty() && type.shape[0] > 0) parts.push_back(variable.stored);
    if (count == 0) return;
    parts.push_back(reshaped_source(staged(rows.numbers.value(), address_of(item), fills),
                                    with_length(type.shape, 0, count)));
    variable.stored = joined_source({type.dtype, with_length(type.shape, 0, type.shape[0] + count)},
                                    std::move(parts), 0);
  }

  /// Gives each dimension the length that its variables have.
  void update_dimensions(Contents& contents) const {
    std::map<std::string, const Variable*> first_users;
    for (const Variable& variable : contents.variables) {
      for (std::size_t axis = 0; axis < variable.dimensions.size(); ++axis) {
        const std::string& name = variable.dimensions[axis];
        const Index length = variable.stored->type().shape[axis];
        auto known =
            std::ranges::find(contents.dimensions, name, &std::pair<std::string, Index>::first);
        if (known == contents.dimensions.end())
          known = contents.dimensions.emplace(known, name, length);
        const auto [first, is_first] = first_users.emplace(name, &variable);
        if (!is_first && known->second != length)
          throw Error("cannot save into {}: '{}' and '{}' would differ in the length of '{}'",
                      file(), first->second->name, variable.name, name)
              .hint("in classic netCDF, append to all the variables along a dimension at once");
        known->second = length;
        if (axis > 0 && name == contents.unlimited) contents.unlimited.clear();
      }
    }
  }

  Replacement& replacement_;
  FilePtr scratch_;
  Index scratch_end_ = 0;
  Contents contents_;
};

}  // namespace
}  // namespace ndc::io::cdf

namespace ndc::io {

std::unique_ptr<Edit> edit_classic_netcdf(Replacement& replacement) {
  return std::make_unique<cdf::ClassicEdit>(replacement);
}

}  // namespace ndc::io
