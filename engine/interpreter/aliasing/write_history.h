#pragma once

#include <set>

#include "engine/base/span.h"
#include "engine/base/text.h"
#include "engine/graph/indexing.h"
#include "engine/interpreter/values/value.h"

// The writes to one of Python's objects, as far as a value that stands for it may have missed them.

namespace ndc::interpreter {

/// A part of an object: a member or an item, and within an array a box.
struct ObjectPart {
  Strings keys = {};
  std::vector<Selection::Part> box = {};  ///< For each axis of the array. Empty for all of it.
  bool knows_axes = true;                 ///< If not, the box can be narrowed no further.
};

/// How a part is read: as the object that was there, or by looking up what is there now.
enum class Reading : std::uint8_t { object, place };

inline bool is_same_place(const Span& first, const Span& second) {
  return first.script == second.script && first.begin == second.begin;
}

/// One or more writes from one place in the program.
struct PastWrite {
  Span place;
  std::set<Strings> paths;  ///< Each is as ObjectPart::keys.
  std::vector<Selection::Part> box;
  bool rebinds_item;
  Index number;  ///< Of the last, among all the writes of the run.
  Index first_number = number;
  bool is_reported = false;

  bool reaches(const ObjectPart& reader, Reading reading) const;
  bool lies_within(const ObjectPart& part) const;
};

class WriteHistory {
 public:
  explicit WriteHistory(const Value* owner) : owner_(owner) {}

  /// The variable that first had the object, or null. Only its address is kept.
  const Value* owner() const { return owner_; }
  Index last_write() const { return last_write_; }
  std::vector<PastWrite>& writes() { return writes_; }

  /// The number of the last write so far. While it lives, the writes after it are kept, apart from
  /// those before it. It must not outlive the history.
  std::shared_ptr<const Index> bookmark();

  /// Past a limit, old writes to parts of an array count as writes to the box around them.
  void add(PastWrite write);

 private:
  bool has_bookmark_between(const PastWrite& earlier, const PastWrite& later) const;
  void merge_latest(const Span& place);
  void merge_oldest();

  const Value* owner_;
  Index last_write_ = 0;
  std::vector<PastWrite> writes_;  ///< By `number`.
  std::multiset<Index> bookmarks_;
};

}  // namespace ndc::interpreter
