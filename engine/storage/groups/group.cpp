#include "engine/storage/groups/group.h"

#include <map>

#include "engine/base/error.h"

namespace ndc {
namespace {

class ListedGroup final : public Group {
 public:
  explicit ListedGroup(Listing listing) : listing_(std::move(listing)) {
    for (const auto& [name, open] : listing_.members) {
      if (!name.empty()) by_name_[name] = &open;
    }
    // An empty path leads to the group itself, so such a member is named as NumPy names a field.
    for (std::size_t position = 0; position < listing_.members.size(); ++position) {
      auto& [name, open] = listing_.members[position];
      if (!name.empty()) continue;
      for (name = formatted("f{}", position); by_name_.contains(name);) name += '_';
      by_name_[name] = &open;
    }
  }

  std::string address() const override { return listing_.address; }

  std::vector<std::string> names() const override {
    std::vector<std::string> all;
    all.reserve(listing_.members.size());
    for (const auto& member : listing_.members) all.push_back(member.first);
    return all;
  }

  std::optional<Member> find(const std::string& name) const override {
    const auto found = by_name_.find(name);
    return found != by_name_.end() ? std::optional((*found->second)()) : std::nullopt;
  }

  Metadata metadata() const override { return listing_.metadata(); }
  std::optional<Shape> rows() const override { return listing_.rows; }
  SourcePtr matrix() const override { return listing_.matrix; }

 private:
  Listing listing_;
  std::map<std::string_view, const Opener*> by_name_;
};

class DescribedSource final : public ForwardingSource {
 public:
  DescribedSource(const SourcePtr& inner, MetadataReader metadata)
      : ForwardingSource(inner), metadata_(std::move(metadata)) {}

  MetadataReader metadata_reader() const override { return metadata_; }

 private:
  MetadataReader metadata_;
};

}  // namespace

std::string Group::address_of(const std::string& member_name) const {
  const std::string own = address();
  return own + (own.ends_with('/') || is_flat_container() ? "" : "/") + member_name;
}

GroupPtr listed_group(Listing listing) { return std::make_shared<ListedGroup>(std::move(listing)); }

Listing listing_of(const GroupPtr& group) {
  Listing listing{
      group->address(), {}, group->rows(), [group] { return group->metadata(); }, group->matrix()};
  for (const std::string& name : group->names()) {
    listing.members.emplace_back(name, [group, name] { return group->find(name).value(); });
  }
  return listing;
}

SourcePtr text_in(const Member& member) {
  const auto* array = std::get_if<SourcePtr>(&member);
  return array != nullptr && is_text((*array)->type().dtype) ? *array : nullptr;
}

SourcePtr numbers_in(const Member& member) {
  const auto* array = std::get_if<SourcePtr>(&member);
  return array != nullptr && !is_text((*array)->type().dtype) ? *array : nullptr;
}

GroupPtr table_in(const Member& member) {
  const auto* group = std::get_if<GroupPtr>(&member);
  return group != nullptr && (*group)->rows() ? *group : nullptr;
}

GroupPtr plain_group_in(const Member& member) {
  const auto* group = std::get_if<GroupPtr>(&member);
  return group != nullptr && !(*group)->rows() ? *group : nullptr;
}

std::string address_of(const Member& member) {
  if (const auto* array = std::get_if<SourcePtr>(&member)) return (*array)->describe();
  return std::get<GroupPtr>(member)->address();
}

Metadata metadata_of(const Member& member) {
  return std::visit([](const auto& pointer) { return pointer->metadata(); }, member);
}

Member with_metadata(const Member& member, MetadataReader metadata) {
  if (const SourcePtr text = text_in(member); text && text->metadata_reader()) {
    metadata = [given = std::move(metadata), own = text->metadata_reader()] {
      Metadata described = given();
      if (!described.strings) described.strings = own().strings;
      return described;
    };
  }
  if (const auto* array = std::get_if<SourcePtr>(&member))
    return std::make_shared<DescribedSource>(*array, std::move(metadata));
  Listing listing = listing_of(std::get<GroupPtr>(member));
  listing.metadata = std::move(metadata);
  return listed_group(std::move(listing));
}

SourcePtr with_string_storage(const SourcePtr& text, const StringStorage& storage) {
  return std::make_shared<DescribedSource>(text, [text, storage] {
    Metadata metadata = text->metadata();
    metadata.strings = storage;
    return metadata;
  });
}

Shape shape_of(const Member& member) {
  if (const auto* array = std::get_if<SourcePtr>(&member)) return (*array)->type().shape;
  return std::get<GroupPtr>(member)->rows().value_or(Shape());
}

std::string kind_name(const Member& member) {
  if (const auto* array = std::get_if<SourcePtr>(&member)) return name_of((*array)->type().dtype);
  return table_in(member) ? "table" : "group";
}

std::vector<std::string> split_member_path(const std::string& path) {
  std::vector<std::string> parts;
  for (const std::string_view part : split_text(path, "/")) {
    if (!part.empty() && part != ".") parts.emplace_back(part);
  }
  return parts;
}

std::string join_member_paths(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : "/") + second;
}

std::string parent_member_path(const std::string& path) {
  return path.substr(0, path.find('/') == std::string::npos ? 0 : path.rfind('/'));
}

bool is_within(const std::string& path, const std::string& group) {
  return group.empty() ||
         (path.starts_with(group) && (path.size() == group.size() || path[group.size()] == '/'));
}

std::string nearest_column(const Group& group, const std::string& name) {
  if (!group.rows()) return name;
  const auto key = [](std::string_view text) {
    return case_folded(text.starts_with('#') ? trimmed(text.substr(1), "# ") : text);
  };
  Strings alike = group.names();
  std::erase_if(alike,
                [&, wanted = key(name)](const std::string& other) { return key(other) != wanted; });
  return alike.size() == 1 ? alike[0] : name;
}

std::optional<Member> find_member_at(const Member& start, const std::string& path) {
  try {
    return member_at(start, path);
  } catch (const Error& error) {
    if (error.cause() != Error::Cause::no_match) throw;
    return std::nullopt;
  }
}

Member member_at(const Member& start, const std::string& path) {
  Member current = start;
  for (std::string rest = path; !rest.empty();) {
    const auto* found = std::get_if<GroupPtr>(&current);
    const GroupPtr group = found != nullptr ? *found : metadata_of(current).parts;
    if (const auto whole = group ? group->find(rest) : std::nullopt) return *whole;
    const std::size_t slash = std::min(rest.find('/'), rest.size());
    const std::string name = rest.substr(0, slash);
    const std::string wanted = rest;
    rest.erase(0, slash + 1);
    if (name.empty() || name == ".") continue;
    if (!group)
      throw Error("{} is an array, so it has no member '{}'", address_of(current), name)
          .because(Error::Cause::no_match);
    std::optional<Member> next = group->find(name);
    if (!next) next = group->find(nearest_column(*group, name));
    if (!next) {
      const std::vector<std::string> names = group->names();
      const bool is_flat = joined(names).find('/') != std::string::npos;
      throw Error("{} has no {} '{}'", group->address(), group->rows() ? "column" : "member",
                  is_flat ? wanted : name)
          .hint("{}", names.empty() ? "it is empty" : "it has " + some_names(names))
          .suggest(is_flat ? wanted : name, names)
          .because(Error::Cause::no_match);
    }
    current = *next;
  }
  return current;
}

std::string some_names(std::vector<std::string> names) {
  constexpr std::size_t most = 20;
  if (names.size() <= most) return joined(names);
  const std::size_t others = names.size() - most;
  names.resize(most);
  return formatted("{} and {} more", joined(names), others);
}

}  // namespace ndc
