#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "engine/graph/indexing.h"
#include "engine/ops/scalars.h"
#include "engine/storage/groups/group.h"

namespace ndc::ops {
struct RandomSeed;
}  // namespace ndc::ops

namespace ndc::interpreter {

struct Alias;
class ArrayKind;
struct Builtin;
struct Definition;
class Object;
struct Picture;
struct MetadataOrigin;
class Scope;
class Value;

struct None {};

/// `np`, through which built-in names are never hidden, or a part of it such as `linalg`.
struct BuiltinNamespace {
  std::string_view prefix = {};  ///< Of its members' names, with the dot.
  /// Set for a generator: `random`, with a sequence of seeds of its own.
  std::shared_ptr<RandomSeed> seeds = nullptr;
  /// Further members, with spaces between them, or `*` for any. They are NumPy's of those names.
  std::string_view shared_names = {};
  std::string_view shared_prefix = {};
  /// Whether an `import` led to it, so that a member must be exactly what Python's is.
  bool is_imported = false;
};

/// A function that the program has defined.
struct Closure {
  std::shared_ptr<const Definition> definition;
  std::shared_ptr<Scope> home;  ///< Where its outer variables are.
};

using AliasPtr = std::shared_ptr<const Alias>;
using MetadataOriginPtr = std::shared_ptr<const MetadataOrigin>;
using KindPtr = std::shared_ptr<const ArrayKind>;
using ObjectPtr = std::shared_ptr<const Object>;
using PicturePtr = std::shared_ptr<const Picture>;

/// What makes a tuple a named one, or a list what Python would give item by item.
struct Fields {
  std::string_view names = {};  ///< With spaces between them.
  /// If set, a tuple prints as `title(name=value, ..)`, and for Python a list as `title([..])`.
  std::string_view title = {};
  bool is_generator = false;
};

/// A tuple or a list. Copies share their items until one of them changes.
class Sequence {
 public:
  enum class Kind : std::uint8_t { tuple, list };

  /// Throws if it nests too deep.
  Sequence(Kind kind, std::vector<Value> items, Fields fields = {});

  Kind kind() const { return kind_; }
  const Fields& fields() const { return fields_; }
  bool is_tuple() const { return kind_ == Kind::tuple; }
  const std::vector<Value>& items() const { return *items_; }

  int depth() const { return depth_; }

  /// Whether every item is_numeric().
  bool is_numeric() const { return others_ == 0; }

  /// Replaces an item, or adds one if `position` is the length.
  void set(Index position, Value item);

  /// Puts other items in the place of `count` at `start`. It loses any Fields.
  void splice(Index start, Index count, std::vector<Value> added);

 private:
  /// Accounts for an item that comes in.
  void admit(Value& item);

  std::shared_ptr<std::vector<Value>> items_;
  Fields fields_;
  int depth_ = 1;
  int others_ = 0;  ///< Items that are not numeric.
  Kind kind_;
};

struct Range {
  Interval positions;  ///< The step may be negative, and the count 0.
};

/// Anything that an expression can give.
class Value {
 public:
  using Content =
      std::variant<None, Number, NodePtr, std::string, DType, Sequence, Range, Slice, Ellipsis,
                   GroupPtr, const Builtin*, BuiltinNamespace, Closure, PicturePtr, ObjectPtr>;

  Value() = default;

  template <std::convertible_to<Content> T>
  Value(T content) : content_(std::move(content)) {}

  /// An array that is more than plain. To whatever does not ask its kind, it is `elements`.
  Value(NodePtr elements, KindPtr kind) : content_(std::move(elements)), kind_(std::move(kind)) {}

  /// Null for a plain array, and for anything else.
  const KindPtr& kind() const { return kind_; }

  /// Where its attributes and encoding come from; see metadata.h.
  const MetadataOriginPtr& metadata_origin() const { return metadata_origin_; }
  void set_metadata_origin(MetadataOriginPtr origin) { metadata_origin_ = std::move(origin); }

  /// What it would share with other values in Python; see aliases.h.
  const AliasPtr& alias() const { return alias_; }
  void set_alias(AliasPtr alias) { alias_ = std::move(alias); }

  template <class T>
  const T* as() const {
    return std::get_if<T>(&content_);
  }

  template <class T>
  T* as_changeable() {
    return std::get_if<T>(&content_);
  }

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(content_);
  }

  const Content& content() const { return content_; }

 private:
  Content content_;
  MetadataOriginPtr metadata_origin_;
  AliasPtr alias_;
  KindPtr kind_;
};

/// How deep sequences, dicts and objects nest in it.
int depth_of(const Value& value);

/// How deep a sequence or a dict that holds `item` nests. Throws past max_nesting, which keeps
/// every walk over a value shallow.
int depth_around(const Value& item);

bool is_tuple(const Value& value);
bool is_list(const Value& value);

/// The items of a tuple, or else the value alone.
std::span<const Value> tuple_items(const Value& value);

bool is_text_array(const Value& value);

/// Whether it is a number, stands for an array, or is a sequence of only such values.
bool is_numeric(const Value& value);

Value integer(Int128 value);
Value boolean(bool value);
Value tuple_of(std::vector<Value> items);
Value list_of(std::vector<Value> items);
/// A list that `sum` adds up item by item, as it does what NumPy would not take for an array.
Value generator_of(std::vector<Value> items);
Value named_tuple(Fields fields, std::vector<Value> items);
Value tuple_of_arrays(const std::vector<NodePtr>& arrays);
Value tuple_of_indices(const std::vector<Index>& indices);

/// The only array, or else a tuple of them.
Value one_or_tuple(const std::vector<NodePtr>& arrays);

/// An array of text with no axes becomes a string, which is how programs see it.
Value with_lone_string(Value value);

/// Text with no axes becomes a string, and a group that is a data frame a table.
Value value_of(const Member& member);

/// As value_of(), but all text stays an array, and is not read yet.
Value exact_value_of(const Member& member);

/// "a string", "an array of int8 (2, 3)": how an error refers to the value.
std::string describe(const Value& value);

}  // namespace ndc::interpreter
