#include <algorithm>
#include <map>

#include "engine/storage/groups/encoding.h"
#include "io/codecs/element.h"
#include "io/conventions/variables.h"
#include "io/formats/cdf/cdf.h"

namespace ndc::io::cdf {
namespace {

/// A string for each byte.
Member single_characters(const SourcePtr& bytes) {
  const ArrayType type{DType::uint8, followed_by(bytes->type().shape, {1})};
  const SourcePtr each =
      function_source(type, Layout::dense(type, c_order(type.ndim())), bytes->cost(),
                      bytes->describe(), [bytes](const Region& region, std::byte* out) {
                        bytes->read({region.begin(), region.end() - 1}, out);
                      });
  return open_elements({.kind = Element::Kind::bytes, .size = 1}, each, bytes->describe());
}

class ClassicVariables final : public Variables {
 public:
  ClassicVariables(Contents contents, std::string file)
      : contents_(std::move(contents)), file_(std::move(file)) {
    for (const Variable& variable : contents_.variables) by_name_[variable.name] = &variable;
  }

  std::optional<StoredVariable> stored(const std::string& name) const override {
    const auto found = by_name_.find(name);
    if (found == by_name_.end()) return std::nullopt;
    const Variable& variable = *found->second;
    const SourcePtr elements = with_address(variable.stored, file_ + ":/" + name);
    const ArrayType& type = elements->type();
    Encoding encoding{.shape = type.shape};
    if (contents_.has_records(variable)) encoding.unlimited_dimensions = {contents_.unlimited};
    // Such a variable already marks its missing values, so a copy must not add a fill value.
    if (is_inexact(type.dtype))
      encoding.elements = std::make_shared<ElementEncoding>(ElementEncoding{.dtype = type.dtype});
    StoredVariable result{name,
                          variable.is_characters ? single_characters(elements) : elements,
                          variable.dimensions,
                          variable.metadata,
                          {"", true},
                          holds_strings(contents_, variable) ? elements : nullptr};
    result.metadata.encoding = shared(std::move(encoding));
    return result;
  }

  GroupPtr group(bool raw, bool decodes_times) const override {
    Listing listing{.address = file_ + ":/",
                    .metadata = [metadata = contents_.metadata] { return metadata; }};
    for (const Variable& variable : contents_.variables) {
      listing.members.emplace_back(
          variable.name, [self = shared_from_this(), name = variable.name, raw, decodes_times] {
            return self->open(self->stored(name).value(), raw, decodes_times);
          });
    }
    return listed_group(std::move(listing));
  }

 private:
  Contents contents_;
  std::string file_;
  std::map<std::string, const Variable*> by_name_;
};

}  // namespace

bool holds_strings(const Contents& contents, const Variable& variable) {
  if (!variable.is_characters || variable.dimensions.empty()) return false;
  const std::string& last = variable.dimensions.back();
  return std::ranges::all_of(contents.variables, [&](const Variable& other) {
    const Index uses = std::ranges::count(other.dimensions, last);
    return other.name != last &&
           (uses == 0 || (uses == 1 && other.is_characters && other.dimensions.back() == last));
  });
}

GroupPtr open_contents(Contents contents, const std::string& file, const ReadOptions& options) {
  return std::make_shared<ClassicVariables>(std::move(contents), file)
      ->group(options.raw, options.decodes_times);
}

}  // namespace ndc::io::cdf

namespace ndc::io {

bool is_classic_netcdf(const File& file) {
  return file.has_at(0, "CDF\x01") || file.has_at(0, "CDF\x02") || file.has_at(0, "CDF\x05");
}

Member open_classic_netcdf(const FilePtr& file, const ReadOptions& options) {
  return cdf::open_contents(cdf::read_contents(file), file->name(), options);
}

}  // namespace ndc::io
