#include "io/files.h"

#include <unistd.h>

#include <exception>
#include <filesystem>
#include <utility>

#include "engine/core/error.h"
#include "io/edited_group.h"
#include "io/npy/npy.h"
#include "io/replacement.h"

namespace ndc {
namespace {

Member open_file(const Address& address, const ReadOptions& options) {
  if (address.is_standard_stream()) {
    return read_npy_stream(*File::duplicate(STDIN_FILENO, "standard input"));
  }
  const FilePtr file = File::open_for_reading(address.path);
  if (!file->is_regular()) return read_npy_stream(*file);
  return format_by_content(*file).open(file, options);
}

bool holds_something(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) && !std::filesystem::is_empty(path, ignored);
}

}  // namespace

const Format& output_format(const Address& address) {
  const Format* format = format_by_extension(address.path);
  if (format == nullptr) {
    std::vector<std::string> extensions;
    for (const Format& known : all_formats()) {
      extensions.insert(extensions.end(), known.extensions.begin(), known.extensions.end());
    }
    throw Error("cannot tell a format from the name '{}'", address.path)
        .hint("ndc writes {}", joined(extensions));
  }
  if (!format->is_container() && !address.member.empty()) {
    throw Error("{} can hold one array, so it has no member '{}'", address.path, address.member);
  }
  if (("/" + address.member + "/").find("/../") != std::string::npos) {
    throw Error("'..' does not mean the parent group in '{}'", address.member);
  }
  return *format;
}

Member Files::load(const Address& address, const ReadOptions& options) const {
  const auto pending =
      pending_.empty() ? pending_.end() : pending_.find(resolve_output_path(address.path));
  if (pending == pending_.end()) return member_at(open_file(address, options), address.member);
  const GroupPtr original =
      holds_something(address.path) ? std::get<GroupPtr>(open_file(address, options)) : nullptr;
  return member_at(edited_group(address.path + ":/", original, pending->second.saved),
                   address.member);
}

void Files::save(const Address& address, const ArrayType& type, const Fill& fill) {
  const Format& format = output_format(address);
  if (!format.is_container()) {
    const std::unique_ptr<Edit> edit = format.edit(address.path);
    edit->save("", type, fill);
    return edit->commit();
  }

  std::string member = joined(split_member_path(address.member), "/");
  if (member.empty()) member = format.default_member.substr(1);
  const std::string key = resolve_output_path(address.path);
  if (const auto pending = pending_.find(key); pending != pending_.end()) {
    SourcePtr stored = pending->second.edit->save(member, type, fill);
    pending->second.saved[member] = std::move(stored);
    return;
  }
  Pending first{format.edit(address.path), {}};
  first.saved[member] = first.edit->save(member, type, fill);
  pending_[key] = std::move(first);
}

void Files::commit() {
  std::exception_ptr failure;
  for (const auto& entry : std::exchange(pending_, {})) {
    try {
      entry.second.edit->commit();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace ndc
