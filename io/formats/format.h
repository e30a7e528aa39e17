#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/formats/options.h"
#include "io/formats/writing.h"

namespace ndc::io {

class Replacement;

/// Changes to a container file, which nobody else sees until commit(). Without that they are
/// dropped.
class Edit {
 public:
  virtual ~Edit() = default;

  /// Saves all the items or none. After a failure, the saves before it still stand; if there were
  /// none, the Edit must be dropped.
  virtual void save(std::span<const Item> items, const StoreOptions& options) = 0;

  /// What open() would give with the saves so far. Later ones do not change it.
  virtual Member content(const ReadOptions& options) const = 0;

  /// Writes the file that commit() would make now, for processes that content() cannot serve.
  virtual void copy_to(const File& empty) = 0;

  virtual void commit() = 0;
};

/// Adds further rows to the end of a file that has just taken some. It keeps no file open.
struct Appender {
  /// Whether encode() takes the item. It may throw instead, if the file cannot take it at all.
  std::function<bool(const Item&)> fits;

  /// Gives the bytes of rows that fit.
  std::function<void(const Item&, const EmitBytes&)> encode;

  /// Fills the draft with the original, ready for so many of those bytes to follow. False if they
  /// no longer fit it. This only moves bytes, so it is safe beside any other work.
  std::function<bool(const Replacement&, Index bytes)> copy_original;
};

/// Whether each of its rows has that dtype and shape.
bool has_rows(const ArrayType& type, const ArrayType& row);

/// For a file that ends in the elements of such an array, as they are in memory.
Appender appender_of_numbers(const ArrayType& type,
                             const std::function<bool(const Replacement&, const ArrayType& row,
                                                      Index bytes)>& copy_original);

/// The rules that a file must also keep to, in a format that several kinds of file share.
enum class DataModel : std::uint8_t { plain, netcdf, anndata };

/// What a format does with dates and durations.
enum class TimeStorage : std::uint8_t { refused, kept, as_text };

/// A row of the table of formats.
struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;

  /// Looks at the content. Null for a format that cannot be told by it.
  bool (*recognises)(const File&) = nullptr;

  /// Reads no elements, unless it takes that to know the shape.
  Member (*open)(const FilePtr&, const ReadOptions&) = nullptr;

  /// Set for a format that is a folder: opens what copy_to() of its Edit has written.
  Member (*open_draft)(const FilePtr&, const ReadOptions&) = nullptr;

  /// Reads an array as it comes through a pipe, which is otherwise first copied to a file. Null if
  /// the pipe holds anything else, of which `consumed` is then the start. Only one row may have it.
  SourcePtr (*read_stream)(const File& pipe, std::string& consumed, const IoScheduler&) = nullptr;

  /// For a format that holds one thing: fills the draft.
  void (*write)(const Replacement&, const Item&, const StoreOptions&) = nullptr;

  /// If set, it takes the place of `write` for an append to a file that has content.
  std::optional<Appender> (*append)(const Replacement&, const Item&, const StoreOptions&) = nullptr;

  /// For a container. The Replacement must outlive the result.
  std::unique_ptr<Edit> (*edit)(const Format&, Replacement&, const StoreOptions&) = nullptr;

  /// Set for a container that can be edited in place. It lets another process do so during `work`,
  /// and then takes in what has changed.
  void (*while_edited_elsewhere)(const std::string& path,
                                 const std::function<void()>& work) = nullptr;

  /// Whether it can store elements in that way. If not, or if this is null, they are decoded.
  bool (*stores)(const ElementEncoding&) = nullptr;

  /// Where an array goes if no member is named. Empty if it is then the whole file.
  std::string_view array_member = default_member;

  std::string_view codecs = {};  ///< What --compress may name, with spaces between.
  bool has_chunks = false;
  bool is_text = false;  ///< It holds tables, and takes the options for text files.
  bool holds_sparse = false;
  bool holds_links = false;
  bool holds_ml_floats = false;  ///< If not, they are saved as float32.
  TimeStorage times = TimeStorage::kept;
  bool holds_calendars = false;  ///< Whether the times that it keeps may be in any of CF's.
  bool has_shards = false;       ///< Files of a given size, as --shard-size makes them.
  bool holds_attributes = false;
  bool is_headerless = false;  ///< Any bytes are valid, so the content says nothing of the format.
  bool needs_path = false;     ///< Its library opens a file by name, and so cannot read a pipe.
  bool is_costly_to_keep_open = false;  ///< An open file takes much memory.
  DataModel data_model = DataModel::plain;

  /// Set for a format of pictures: whether it holds the values of such an array as they are.
  bool (*holds_as_pixels)(const ArrayType&) = nullptr;

  bool is_folder() const { return open_draft != nullptr; }
  bool edits_in_place() const { return while_edited_elsewhere != nullptr; }
  bool is_picture() const { return holds_as_pixels != nullptr; }
  bool is_container() const { return edit != nullptr; }
};

std::span<const Format> all_formats();

/// The format of text whose content cannot be looked at until it is decoded.
const Format& default_text_format();

/// Null if no format has the path's extension.
const Format* format_by_extension(const std::string& path);

/// The format of a regular file. Throws, saying what the file seems to be, if there is none.
const Format& format_by_content(const File& file);

}  // namespace ndc::io
