#include "io/reopening.h"

#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "engine/storage/file.h"
#include "engine/storage/groups/structure.h"

namespace ndc {
namespace {

/// Each takes two descriptors, and about half a megabyte in the library.
constexpr Index most_costly_files = 32;

/// The members of one file that are open, by their paths. A read that is under way has its own
/// hold on one.
using OpenMembers = std::map<std::string, Member>;

std::recursive_mutex mutex;

void note_opened(const std::shared_ptr<OpenMembers>& file) {
  static std::deque<std::weak_ptr<OpenMembers>> oldest_first;
  oldest_first.push_back(file);
  while (std::ssize(oldest_first) >
         std::clamp<Index>(descriptor_share() / 2, 1, most_costly_files)) {
    if (const auto oldest = oldest_first.front().lock()) oldest->clear();
    oldest_first.pop_front();
  }
}

/// A way back to one member.
struct Route {
  std::shared_ptr<OpenMembers> file;
  std::string key;
  Opener open;

  Member operator()() const {
    const std::lock_guard lock(mutex);
    if (const auto found = file->find(key); found != file->end()) return found->second;
    return remember(open());
  }

  Member remember(Member member) const {
    const std::lock_guard lock(mutex);
    if (file->empty()) note_opened(file);
    (*file)[key] = member;
    return member;
  }

  GroupPtr group() const { return std::get<GroupPtr>((*this)()); }
};

Member stand_in(const Member& member, const Route& route);

class ReopeningSource final : public Source {
 public:
  ReopeningSource(const Source& source, Route route)
      : Source(source.type(), source.layout(), source.cost()),
        address_(source.describe()),
        has_metadata_(source.metadata_reader()),
        route_(std::move(route)) {}

  void read(const Region& region, std::byte* out) const override {
    std::get<SourcePtr>(route_())->read(region, out);
  }
  bool may_close() const override { return true; }
  std::string describe() const override { return address_; }
  MetadataReader metadata_reader() const override {
    if (!has_metadata_) return {};
    return [route = route_] { return metadata_of(route()); };
  }

  StructurePtr structure() const override {
    const auto current = [route = route_] { return std::get<SourcePtr>(route())->structure(); };
    const StructurePtr now = current();
    if (!now) return nullptr;
    const auto routed = std::make_shared<Structure>();
    if (is_sparse(now))
      routed->sparse_parts = [current](SparseParts::Scheme scheme) {
        return current()->sparse_parts(scheme);
      };
    for (std::size_t axis = 0; axis < now->dimensions.size(); ++axis) {
      const Route to_coordinates{
          route_.file, route_.key + '\2' + std::to_string(axis),
          [current, axis] { return current()->dimensions[axis].coordinates().value(); }};
      routed->dimensions.push_back(
          {now->dimensions[axis].name, [current, axis, to_coordinates] {
             const std::optional<Member> found = current()->dimensions[axis].coordinates();
             return found ? std::optional(stand_in(*found, to_coordinates)) : std::nullopt;
           }});
    }
    return routed;
  }

 private:
  std::string address_;
  bool has_metadata_;
  Route route_;
};

class ReopeningGroup final : public Group {
 public:
  ReopeningGroup(const Group& group, Route route)
      : address_(group.address()), rows_(group.rows()), route_(std::move(route)) {}

  std::string address() const override { return address_; }
  Strings names() const override { return route_.group()->names(); }
  Metadata metadata() const override { return route_.group()->metadata(); }
  std::optional<Shape> rows() const override { return rows_; }
  std::string identity() const override { return route_.group()->identity(); }

  std::optional<Member> find(const std::string& name) const override {
    const std::optional<Member> member = route_.group()->find(name);
    if (!member) return std::nullopt;
    return stand_in(*member, {route_.file, route_.key + '\0' + name, [parent = route_, name] {
                                return parent.group()->find(name).value();
                              }});
  }

  SourcePtr matrix() const override {
    const SourcePtr whole = route_.group()->matrix();
    if (!whole) return nullptr;
    return std::get<SourcePtr>(stand_in(whole, {route_.file, route_.key + '\1', [parent = route_] {
                                                  return parent.group()->matrix();
                                                }}));
  }

 private:
  std::string address_;
  std::optional<Shape> rows_;
  Route route_;
};

Member stand_in(const Member& member, const Route& route) {
  route.remember(member);
  if (const auto* group = std::get_if<GroupPtr>(&member))
    return std::make_shared<ReopeningGroup>(**group, route);
  if (const auto* source = std::get_if<SourcePtr>(&member))
    return std::make_shared<ReopeningSource>(**source, route);
  TextArray text = *std::get<TextPtr>(member);
  text.read = [route](Index first, Index count) {
    return std::get<TextPtr>(route())->read(first, count);
  };
  text.metadata = [route] { return metadata_of(route()); };
  return shared(std::move(text));
}

}  // namespace

Index descriptor_share() {
  constexpr rlim_t most = 4096;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<Index>(std::min(files.rlim_cur / 4, most));
}

bool are_files_scarce(bool is_costly) {
  constexpr Index always_plenty = 8;
  const Index open = File::open_count();
  return open > always_plenty &&
         (open > descriptor_share() || (is_costly && open > most_costly_files));
}

Member reopening(const Member& root, Opener reopen) {
  return stand_in(root, {std::make_shared<OpenMembers>(), "", std::move(reopen)});
}

}  // namespace ndc
