#include "engine/interpreter/aliasing/write_history.h"

#include <algorithm>
#include <numeric>

namespace ndc::interpreter {
namespace {

std::pair<Index, Index> ends_of(const Interval& positions) {
  return std::minmax({positions.start, positions.last()});
}

/// Both intervals lie on a grid with this step. It is 0 if each has one position.
Index common_step(const Interval& first, const Interval& second) {
  return std::gcd(first.count > 1 ? first.step : 0, second.count > 1 ? second.step : 0);
}

bool intersect(const Interval& first, const Interval& second) {
  if (first.count == 0 || second.count == 0) return false;
  if (ends_of(first).second < ends_of(second).first ||
      ends_of(second).second < ends_of(first).first)
    return false;
  const Index period = common_step(first, second);
  return period == 0 || (first.start - second.start) % period == 0;
}

/// The smallest interval that has the positions of both.
Interval hull_of(const Interval& first, const Interval& second) {
  if (first.count == 0 || second.count == 0) return first.count == 0 ? second : first;
  const Index start = std::min(ends_of(first).first, ends_of(second).first);
  const Index last = std::max(ends_of(first).second, ends_of(second).second);
  const Index step =
      std::max<Index>(std::gcd(common_step(first, second), first.start - second.start), 1);
  return {start, (last - start) / step + 1, step};
}

bool encloses(const Interval& outer, const Interval& inner) {
  return hull_of(outer, inner).count == outer.count;
}

bool on_every_axis(bool (*holds)(const Interval&, const Interval&),
                   std::span<const Selection::Part> first,
                   std::span<const Selection::Part> second) {
  return std::ranges::equal(first, second, holds, &Selection::Part::positions,
                            &Selection::Part::positions);
}

bool begins_with(const Strings& path, const Strings& start) {
  return std::ranges::mismatch(start, path).in1 == start.end();
}

/// Whether one record can stand for both, and for nothing else.
bool fit_together(const PastWrite& first, const PastWrite& second) {
  if (first.rebinds_item != second.rebinds_item || first.box.size() != second.box.size())
    return false;
  int differences = first.paths == second.paths ? 0 : 1;
  for (std::size_t axis = 0; axis < first.box.size(); ++axis) {
    const Interval& one = first.box[axis].positions;
    const Interval& other = second.box[axis].positions;
    if (encloses(one, other) && encloses(other, one)) continue;
    const Index joint =
        intersect(one, other) ? std::max(one.count, other.count) : one.count + other.count;
    differences += hull_of(one, other).count == joint ? 1 : 2;
  }
  return differences <= 1;
}

void merge_into(PastWrite& later, PastWrite& earlier) {
  if (earlier.paths.size() > later.paths.size()) std::swap(earlier.paths, later.paths);
  later.paths.merge(earlier.paths);
  if (later.box.size() != earlier.box.size()) later.box.clear();
  for (std::size_t axis = 0; axis < later.box.size(); ++axis)
    later.box[axis].positions = hull_of(later.box[axis].positions, earlier.box[axis].positions);
  later.rebinds_item = later.rebinds_item && earlier.rebinds_item;
  later.first_number = earlier.first_number;
}

}  // namespace

bool PastWrite::reaches(const ObjectPart& reader, Reading reading) const {
  if (reading == Reading::place) return rebinds_item && paths.contains(reader.keys);
  const auto after = paths.upper_bound(reader.keys);
  if (after != paths.end() && begins_with(*after, reader.keys)) return true;
  if (rebinds_item) return false;
  for (Strings path = reader.keys; !paths.contains(path); path.pop_back()) {
    if (path.empty()) return false;
  }
  return box.size() != reader.box.size() || on_every_axis(intersect, box, reader.box);
}

bool PastWrite::lies_within(const ObjectPart& part) const {
  return part.knows_axes &&
         std::ranges::all_of(paths,
                             [&](const Strings& path) { return begins_with(path, part.keys); }) &&
         (part.box.empty() || on_every_axis(encloses, part.box, box));
}

std::shared_ptr<const Index> WriteHistory::bookmark() {
  const auto place = bookmarks_.insert(last_write_);
  return {&*place, [this, place](const Index* /*number*/) { bookmarks_.erase(place); }};
}

void WriteHistory::add(PastWrite write) {
  std::erase_if(writes_, [&](const PastWrite& past) { return past.number <= *bookmarks_.begin(); });
  merge_latest(write.place);
  last_write_ = write.number;
  writes_.push_back(std::move(write));
  constexpr std::size_t most_kept = 256;
  if (writes_.size() > most_kept) merge_oldest();
}

bool WriteHistory::has_bookmark_between(const PastWrite& earlier, const PastWrite& later) const {
  const auto next = bookmarks_.lower_bound(earlier.first_number);
  return next != bookmarks_.end() && *next < later.number;
}

void WriteHistory::merge_latest(const Span& place) {
  const auto is_here = [&](const PastWrite& past) { return is_same_place(past.place, place); };
  while (true) {
    const auto later = std::find_if(writes_.rbegin(), writes_.rend(), is_here);
    if (later == writes_.rend()) return;
    const auto earlier = std::find_if(std::next(later), writes_.rend(), is_here);
    if (earlier == writes_.rend() || has_bookmark_between(*earlier, *later) ||
        !fit_together(*earlier, *later))
      return;
    merge_into(*later, *earlier);
    writes_.erase(std::next(earlier).base());
  }
}

void WriteHistory::merge_oldest() {
  for (auto earlier = writes_.begin(); earlier != writes_.end(); ++earlier) {
    const auto later = std::find_if(std::next(earlier), writes_.end(), [&](const PastWrite& past) {
      return is_same_place(past.place, earlier->place);
    });
    if (later == writes_.end()) continue;
    merge_into(*later, *earlier);
    writes_.erase(earlier);
    return;
  }
}

}  // namespace ndc::interpreter
