#include <algorithm>
#include <cctype>
#include <set>

#include "engine/storage/composite/derived.h"
#include "io/codecs/codec.h"
#include "io/codecs/deflate_stream.h"
#include "io/formats/matlab/matlab5.h"
#include "io/formats/matlab/matrix_writer.h"
#include "io/store/replacement.h"
#include "io/store/virtual_file.h"

namespace ndc::io::matlab {
namespace {

/// A variable or a field. It is the original's until something is saved at or below it.
struct Entry {
  std::string name = {};
  FilePtr original = nullptr;  ///< The content of its matrix.
  FilePtr stored = nullptr;    ///< For a variable: all its bytes.
  std::optional<MatrixParts> saved = {};
  std::vector<Entry> fields = {};  ///< It is a struct of these if it has none of the above.
  std::optional<Compression> compression = {};
  bool is_subsystem = false;
  /// Set if the fields are numbered, and are the items of an array of cells or of structs.
  std::optional<Shape> array_shape = {};
  bool is_cells = false;

  bool is_struct() const {
    if (!original) return !saved;
    const Matrix matrix(original, false);
    return matrix.kind() == Class::structure && element_count(matrix.shape) == 1;
  }

  /// Lists the fields of a struct of the original, so that they can change.
  void open() {
    if (!original) return;
    Matrix matrix(std::exchange(original, nullptr), false);
    stored = nullptr;
    for (const std::string& field : matrix.take_field_names())
      fields.push_back({field, matrix.take().content});
  }

  Strings field_names() const {
    Strings names;
    for (const Entry& field : fields) names.push_back(field.name);
    return names;
  }

  /// Structs that are no longer alike become cells.
  MatrixParts container(const std::string& address) const {
    const Shape shape = !array_shape ? Shape{1, 1}
                        : element_count(*array_shape) == std::ssize(fields)
                            ? *array_shape
                            : Shape{1, std::ssize(fields)};
    const auto is_alike = [&](const Entry& item) {
      return !item.original && !item.saved && !item.array_shape &&
             item.field_names() == fields[0].field_names();
    };
    const bool has_structs = array_shape && !is_cells && std::ranges::all_of(fields, is_alike);
    MatrixParts matrix =
        has_structs   ? struct_of(fields.empty() ? Strings() : fields[0].field_names(), shape)
        : array_shape ? MatrixParts{static_cast<unsigned>(Class::cell), shape}
                      : struct_of(field_names(), shape);
    for (const Entry& item : fields) {
      for (const Entry& field : has_structs ? std::span(item.fields) : std::span(&item, 1))
        matrix.elements.add(field.element("", address));
    }
    return matrix;
  }

  /// A field has no name of its own.
  Pieces element(const std::string& own_name, const std::string& address) const {
    if (saved) return saved->with_name(own_name, address);
    if (!original) return container(address).with_name(own_name, address);
    Pieces whole;
    whole.add(tag_for(Type::matrix, round_up(original->size(), tag_bytes)));
    whole.add(original);
    whole.add(std::string(-original->size() & 7, '\0'));
    return whole;
  }
};

void require_identifier(const std::string& name, const std::string& address) {
  constexpr std::size_t longest = 63;
  const auto is_legal = [](char letter) { return letter == '_' || std::isalnum(letter) != 0; };
  if (!is_ascii(name) || name.size() > longest || std::isalpha(name[0]) == 0 ||
      !std::ranges::all_of(name, is_legal))
    throw Error(
        "cannot save {}: a name in MATLAB is a letter and up to 62 more letters, digits or "
        "underscores",
        address)
        .hint("save it under another name, as in dict(NAME=x[..])");
}

class MatlabEdit final : public Edit {
 public:
  explicit MatlabEdit(Replacement& replacement)
      : replacement_(replacement), scratch_(replacement.scratch_file()) {
    if (!replacement.replaces_content()) return;
    const FilePtr& original = replacement.original();
    if (!is_matlab5(*original) || is_big_endian(*original))
      throw not_in_format(file(), "little-endian MATLAB 5")
          .hint("save to a new file, or add --replace");
    const auto subsystem =
        static_cast<Index>(number_in(original->bytes_at(subsystem_offset_at, 8), false));
    for (const Variable& variable : read_variables(original)) {
      root_.fields.push_back(
          {variable.name,
           variable.matrix,
           variable.stored,
           {},
           {},
           variable.is_compressed ? std::optional(parse_compression("gzip")) : std::nullopt,
           variable.offset == subsystem});
    }
  }

  void save(std::span<const Item> items, const StoreOptions& options) override {
    if (options.append)
      throw Error("cannot append to {}: MATLAB stores columns, and not rows", file())
          .hint("save the concatenation instead");
    check_together(items, options, file());
    Entry next = options.replace && items[0].path.empty() ? Entry() : root_;
    for (const Item& item : items) put(next, item, options);
    if (items[0].is_group() && !options.replace && !options.no_clobber) {
      std::set<std::string> saved;
      for (const Item& item : items) saved.insert(item.path);
      Strings kept;
      for (const Entry& field : entry_at(next, items[0].path).fields) {
        if (!field.name.empty() && !saved.contains(join_member_paths(items[0].path, field.name)))
          kept.push_back(field.name);
      }
      warn_of_kept_members(file(), kept);
    }
    // This throws for a struct that has grown too large.
    for (const Item& item : items) {
      const std::string name = item.path.substr(0, item.path.find('/'));
      if (!name.empty() && (name == item.path || &item == &items[0]))
        entry_at(next, name).element(name, address_at(name));
    }
    root_ = std::move(next);
  }

  Member content(const ReadOptions& /*options*/) const override {
    Listing listing{address_at("")};
    for (const Entry& variable : root_.fields) {
      if (variable.name.empty()) continue;
      listing.members.emplace_back(variable.name, [variable, address = address_at(variable.name)] {
        const FilePtr content = variable.original
                                    ? variable.original
                                    : element_at(spool(address,
                                                       [&](const EmitBytes& emit) {
                                                         variable.element("", address).emit(emit);
                                                       }),
                                                 0, false)
                                          .content;
        return open_matrix({content, false}, address, variable.compression.has_value());
      });
    }
    return listed_group(std::move(listing));
  }

  void copy_to(const File& empty) override { write_to(borrowed(empty)); }

  void commit() override {
    write_to(replacement_.draft());
    replacement_.commit();
  }

 private:
  const std::string& file() const { return scratch_->name(); }
  std::string address_at(const std::string& path) const { return file() + ":/" + path; }

  /// Makes the structs on the way, and an empty one at the end if there is nothing.
  Entry& entry_at(Entry& root, const std::string& path, bool* is_new = nullptr) const {
    Entry* entry = &root;
    for (const std::string& name : split_member_path(path)) {
      if (!entry->is_struct())
        throw Error("cannot save {}: '{}' is not a single struct", address_at(path), entry->name);
      entry->open();
      // The items of an array come in order, each with all that is in it.
      const auto from =
          entry->array_shape && !entry->fields.empty() &&
                  whole_text_as<int>(name) >= whole_text_as<int>(entry->fields.back().name)
              ? entry->fields.end() - 1
              : entry->fields.begin();
      const auto found = std::ranges::find(from, entry->fields.end(), name, &Entry::name);
      if (is_new != nullptr) *is_new = found == entry->fields.end();
      if (found == entry->fields.end() && !(entry->array_shape && whole_text_as<int>(name)))
        require_identifier(name, address_at(path));
      entry = found != entry->fields.end() ? &*found : &entry->fields.emplace_back(Entry{name});
    }
    return *entry;
  }

  void put(Entry& root, const Item& item, const StoreOptions& options) const {
    if (item.path.empty()) return;
    const std::string address = address_at(item.path);
    const GroupPtr table = item.records ? table_in(*item.records) : nullptr;
    bool is_new = false;
    Entry& entry = entry_at(root, item.path, &is_new);
    const bool is_cells = item.metadata.stored_as.starts_with(cell_array);
    const bool is_array =
        item.is_group() && (is_cells || item.metadata.stored_as.starts_with(struct_array));
    if (item.is_group() && !is_array && !entry.array_shape && entry.is_struct() && !options.replace)
      return entry.open();
    if (!is_new && options.no_clobber) throw already_exists(address);
    if (!is_new && (is_array || !item.is_group()) && !table && entry.is_struct() &&
        !entry.array_shape && !options.replace)
      throw Error("cannot save {}: it is a struct", address)
          .hint("to replace it with all its fields, add --replace");
    entry = {.name = entry.name, .compression = entry.compression};
    if (is_array) entry.array_shape = encoding_in(item.metadata).shape;
    entry.is_cells = is_cells;
    if (!item.is_group() && !table) entry.saved = matrix_for(item, address, scratch_);
    std::optional<Compression>& compression =
        entry_at(root, item.path.substr(0, item.path.find('/'))).compression;
    if (options.compression)
      compression = options.compression->codec == "none" ? std::nullopt : options.compression;
    if (!options.compression && encoding_in(item.metadata).compression)
      compression = parse_compression("gzip");
    // A table is a struct of columns.
    for (const std::string& name : table ? table->names() : Strings()) {
      Member column = table->find(name).value();
      if (shape_of(column).size() == 1 && !table_in(column))
        column = reshaped_source(std::get<SourcePtr>(column), followed_by(shape_of(column), {1}));
      put(root, item_copying(column, join_member_paths(item.path, name)), options);
    }
  }

  void write_to(const FilePtr& empty) const {
    Index end = header_bytes;
    Index subsystem = 0;
    const EmitBytes append = [&](std::string_view bytes) {
      empty->write_at(std::exchange(end, end + std::ssize(bytes)), bytes_of(bytes));
    };
    for (const Entry& variable : root_.fields) {
      const Index start = end;
      if (variable.is_subsystem) subsystem = start;
      if (variable.stored) {
        emit_from(*variable.stored, 0, variable.stored->size(), append);
        if (!variable.compression) append(std::string(-variable.stored->size() & 7, '\0'));
        continue;
      }
      const Pieces element = variable.element(variable.name, address_at(variable.name));
      if (!variable.compression) {
        element.emit(append);
        continue;
      }
      end += tag_bytes;
      deflate_stream(
          DeflateHeader::zlib, variable.compression->level,
          [&](const EmitBytes& emit) { element.emit(emit); }, append);
      empty->write_at(start, bytes_of(tag_for(Type::compressed, end - start - tag_bytes)));
    }
    const std::string header =
        formatted("{:<{}}", "MATLAB 5.0 MAT-file, written by ndc", subsystem_offset_at) +
        number_as_bytes(subsystem, 8, false) + std::string("\0\1IM", 4);
    empty->write_at(0, bytes_of(header));
  }

  Replacement& replacement_;
  FilePtr scratch_;
  Entry root_;
};

}  // namespace
}  // namespace ndc::io::matlab

namespace ndc::io {

std::unique_ptr<Edit> edit_matlab5(const Format& /*format*/, Replacement& replacement,
                                   const StoreOptions& /*options*/) {
  return std::make_unique<matlab::MatlabEdit>(replacement);
}

}  // namespace ndc::io
