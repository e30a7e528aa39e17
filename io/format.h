#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/file.h"
#include "engine/core/group.h"

namespace ndc {

struct ReadOptions {
  /// Take stored numbers as they are, where a convention says that they mean something else.
  bool raw = false;
};

/// Writes all the elements of an array.
using Fill = std::function<void(Sink&)>;

/// Changes to one file, which nobody sees until commit(). Without that they are dropped.
class Edit {
 public:
  virtual ~Edit() = default;

  /// Returns the array as stored. After a failure, the saves before it still stand; if there were
  /// none, the Edit must be dropped.
  virtual SourcePtr save(const std::string& member, const ArrayType& type, const Fill& fill) = 0;

  virtual void commit() = 0;
};

/// A row of the table of formats.
struct Format {
  std::string_view name;
  std::vector<std::string_view> extensions;

  /// Where an array goes if the address names no member. Empty unless this is a container.
  std::string_view default_member;

  /// Looks at the content.
  bool (*recognises)(const File&);

  /// Reads no elements.
  Member (*open)(const FilePtr&, const ReadOptions&);

  std::unique_ptr<Edit> (*edit)(const std::string& path);

  bool is_container() const { return !default_member.empty(); }
};

std::span<const Format> all_formats();

/// Null if no format has the path's extension.
const Format* format_by_extension(const std::string& path);

/// The format of a regular file. Throws, saying what the file seems to be, if there is none.
const Format& format_by_content(const File& file);

}  // namespace ndc
