#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "engine/storage/source.h"
#include "engine/storage/text_source.h"

namespace ndc {

/// What an address leads to.
using Member = std::variant<SourcePtr, GroupPtr>;

/// Named arrays and further groups, as in a container file, or the columns of a table.
class Group {
 public:
  virtual ~Group() = default;

  virtual std::string address() const = 0;

  std::string address_of(const std::string& member_name) const;

  /// Whether it is a whole file that holds no groups, such as .npz. Its address is then `FILE:`.
  bool is_flat_container() const { return address().ends_with(':'); }
  bool is_whole_file() const { return is_flat_container() || address().ends_with(":/"); }

  /// The direct members. In a flat container, or a table, a name may hold slashes.
  virtual std::vector<std::string> names() const = 0;

  /// The direct member of that name, if there is one. Throws if it cannot be read.
  virtual std::optional<Member> find(const std::string& name) const = 0;

  virtual Metadata metadata() const { return {}; }

  /// Set if this is a table: the shape of its rows, with which each column's shape begins.
  virtual std::optional<Shape> rows() const { return std::nullopt; }

  /// A table as rows by columns, if that is how it is stored.
  virtual SourcePtr matrix() const { return nullptr; }

  /// The same for every path to one group. Empty where links cannot form a cycle.
  virtual std::string identity() const { return {}; }
};

/// Opens a member, or throws the reason why it cannot be read.
using Opener = std::function<Member()>;

/// Everything about a group whose members are known.
struct Listing {
  std::string address;
  std::vector<std::pair<std::string, Opener>> members = {};
  std::optional<Shape> rows = {};
  MetadataReader metadata = no_metadata;
  SourcePtr matrix = nullptr;
};

GroupPtr listed_group(Listing listing);

/// For making a group that is like another.
Listing listing_of(const GroupPtr& group);

/// Null unless the member is an array of text.
SourcePtr text_in(const Member& member);

/// Null unless the member is an array whose elements lie in a file as they do in memory: numbers or
/// times.
SourcePtr numbers_in(const Member& member);

/// Null unless the member is a table.
GroupPtr table_in(const Member& member);

/// Null unless the member is a group other than a table.
GroupPtr plain_group_in(const Member& member);

std::string address_of(const Member& member);
Metadata metadata_of(const Member& member);

/// Text keeps its StringStorage, unless the new Metadata has one.
Member with_metadata(const Member& member, MetadataReader metadata);

SourcePtr with_string_storage(const SourcePtr& text, const StringStorage& storage);

/// Of an array, or of the rows of a table.
Shape shape_of(const Member& member);

/// A dtype's name, "table" or "group".
std::string kind_name(const Member& member);

/// The parts of a path between slashes, without empty ones and ".".
std::vector<std::string> split_member_path(const std::string& path);

/// `first/second`, or the one that is not empty.
std::string join_member_paths(const std::string& first, const std::string& second);

/// That of the group that holds it, which is empty for the root.
std::string parent_member_path(const std::string& path);

/// Whether a path is that of the group, or lies below it.
bool is_within(const std::string& path, const std::string& group);

/// In a table, the one column whose name differs only in case, or by the `#` that begins a header.
/// Otherwise the name itself.
std::string nearest_column(const Group& group, const std::string& name);

/// As member_at(), but gives nothing for a missing member.
std::optional<Member> find_member_at(const Member& start, const std::string& path);

/// Follows `path` from `start`. A missing member is an Error that suggests the nearest name.
Member member_at(const Member& start, const std::string& path);

/// "a, b, c", or the first few of many.
std::string some_names(std::vector<std::string> names);

}  // namespace ndc
