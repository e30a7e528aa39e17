#include "io/reopening.h"

#include <sys/resource.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "engine/storage/file_array.h"
#include "engine/storage/groups/structure.h"

namespace ndc::io {
namespace {

/// An open HDF5 file takes two descriptors, and about half a megabyte in the library.
constexpr Index most_costly_files = 32;

struct ClosableFile {
  File::Identity identity;
  std::function<FilePtr()> reopen;
  /// Those that are open, by their paths. A read that is under way has its own reference.
  std::map<std::string, Member> members = {};
};

std::recursive_mutex closing_mutex;

void note_opened(const std::shared_ptr<ClosableFile>& file) {
  static std::deque<std::weak_ptr<ClosableFile>> oldest_first;
  oldest_first.push_back(file);
  while (std::ssize(oldest_first) >
         std::clamp<Index>(descriptor_share() / 2, 1, most_costly_files)) {
    if (const auto oldest = oldest_first.front().lock()) oldest->members.clear();
    oldest_first.pop_front();
  }
}

/// Gives one member, and opens it again if its file has been closed.
struct MemberOpener {
  std::shared_ptr<ClosableFile> file;
  std::string key;
  Opener open;

  Member operator()() const {
    const std::lock_guard lock(closing_mutex);
    if (const auto found = file->members.find(key); found != file->members.end())
      return found->second;
    return remember(open());
  }

  Member remember(Member member) const {
    const std::lock_guard lock(closing_mutex);
    if (file->members.empty()) note_opened(file);
    file->members[key] = member;
    return member;
  }

  GroupPtr group() const { return std::get<GroupPtr>((*this)()); }
};

Member proxy_for(const Member& member, const MemberOpener& opener);

class ReopeningSource final : public Source {
 public:
  ReopeningSource(const Source& source, MemberOpener opener)
      : Source(source.type(), source.layout(), source.cost()),
        address_(source.describe()),
        has_metadata_(source.metadata_reader()),
        opener_(std::move(opener)) {}

  void read(const Region& region, std::byte* out) const override {
    std::unique_lock lock(closing_mutex);
    if (extent_ && !opener_.file->members.contains(opener_.key)) {
      FileExtent extent = *extent_;
      lock.unlock();
      extent.file = opener_.file->reopen();
      return FileSource(std::move(extent)).read(region, out);
    }
    const SourcePtr source = std::get<SourcePtr>(opener_());
    lock.unlock();
    source->read(region, out);
    const FileExtent* const extent = source->file_extent();
    if (extent == nullptr || extent->file->identity() != opener_.file->identity) return;
    lock.lock();
    extent_ = *extent;
    extent_->file = nullptr;
  }
  bool may_close() const override { return true; }
  std::string describe() const override { return address_; }
  MetadataReader metadata_reader() const override {
    if (!has_metadata_) return {};
    return [opener = opener_] { return metadata_of(opener()); };
  }

  StructurePtr structure() const override {
    const auto current = [opener = opener_] { return std::get<SourcePtr>(opener())->structure(); };
    const StructurePtr now = current();
    if (!now) return nullptr;
    const auto proxied = std::make_shared<Structure>();
    if (is_sparse(now))
      proxied->sparse_parts = [current](SparseParts::Scheme scheme) {
        return current()->sparse_parts(scheme);
      };
    for (std::size_t axis = 0; axis < now->dimensions.size(); ++axis) {
      const MemberOpener to_coordinates{
          opener_.file, opener_.key + '\2' + std::to_string(axis),
          [current, axis] { return current()->dimensions[axis].coordinates().value(); }};
      proxied->dimensions.push_back(
          {now->dimensions[axis].name, [current, axis, to_coordinates] {
             const std::optional<Member> found = current()->dimensions[axis].coordinates();
             return found ? std::optional(proxy_for(*found, to_coordinates)) : std::nullopt;
           }});
    }
    return proxied;
  }

 private:
  std::string address_;
  bool has_metadata_;
  MemberOpener opener_;
  /// Known after the first read, so that later ones need not parse the file again.
  mutable std::optional<FileExtent> extent_;
};

class ReopeningGroup final : public Group {
 public:
  ReopeningGroup(const Group& group, MemberOpener opener)
      : address_(group.address()), rows_(group.rows()), opener_(std::move(opener)) {}

  std::string address() const override { return address_; }
  Strings names() const override { return opener_.group()->names(); }
  Metadata metadata() const override { return opener_.group()->metadata(); }
  std::optional<Shape> rows() const override { return rows_; }
  std::string identity() const override { return opener_.group()->identity(); }

  std::optional<Member> find(const std::string& name) const override {
    const std::optional<Member> member = opener_.group()->find(name);
    if (!member) return std::nullopt;
    return proxy_for(*member, {opener_.file, opener_.key + '\0' + name, [parent = opener_, name] {
                                 return parent.group()->find(name).value();
                               }});
  }

  SourcePtr matrix() const override {
    const SourcePtr whole = opener_.group()->matrix();
    if (!whole) return nullptr;
    return std::get<SourcePtr>(
        proxy_for(whole, {opener_.file, opener_.key + '\1',
                          [parent = opener_] { return parent.group()->matrix(); }}));
  }

 private:
  std::string address_;
  std::optional<Shape> rows_;
  MemberOpener opener_;
};

Member proxy_for(const Member& member, const MemberOpener& opener) {
  opener.remember(member);
  if (const auto* group = std::get_if<GroupPtr>(&member))
    return std::make_shared<ReopeningGroup>(**group, opener);
  return std::make_shared<ReopeningSource>(*std::get<SourcePtr>(member), opener);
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

Member reopening(const Member& root, File::Identity identity, std::function<FilePtr()> reopen,
                 const std::function<Member(const FilePtr&)>& parse) {
  Opener open = [reopen, parse] { return parse(reopen()); };
  const auto file = std::make_shared<ClosableFile>(ClosableFile{identity, std::move(reopen)});
  return proxy_for(root, {file, "", std::move(open)});
}

}  // namespace ndc::io
