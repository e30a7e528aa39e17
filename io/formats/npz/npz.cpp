#include "io/formats/npz/npz.h"

#include <map>
#include <mutex>

#include "engine/base/interrupt.h"
#include "engine/storage/file_dtype.h"
#include "engine/storage/stored_array.h"
#include "io/codecs/codec.h"
#include "io/codecs/compressors.h"
#include "io/codecs/recode.h"
#include "io/conventions/scipy.h"
#include "io/formats/npy/npy.h"
#include "io/formats/npy/staged_edit.h"
#include "io/store/zip.h"

namespace ndc::io {
namespace {

constexpr std::string_view npy_extension = ".npy";

constexpr Index step_bytes = mebibyte;

/// libdeflate cannot be cancelled, and takes a fraction of a second for this much.
constexpr Index largest_at_once = 64 * mebibyte;

std::string member_name(const zip::Entry& entry) {
  const std::string& name = entry.name;
  return name.substr(0, name.size() - (name.ends_with(npy_extension) ? npy_extension.size() : 0));
}

/// The checksum covers the whole member, so reading any of it costs one pass over all of it.
void verify_stored(const File& file, const zip::Entry& entry, Index offset,
                   const std::string& address) {
  std::uint32_t checksum = 0;
  emit_from(file, offset, entry.size,
            [&](std::string_view piece) { checksum = crc32_of(bytes_of(piece), checksum); });
  if (checksum != entry.checksum) throw zip::bad_checksum(address);
}

/// Deflate can only be read from the start, so the whole member is materialised, in a spill file if
/// it is large.
class InflatedSource final : public FlatSource {
 public:
  /// The extent's offset counts from the start of the inflated entry.
  InflatedSource(FileExtent extent, std::shared_ptr<zip::Archive> archive, zip::Entry entry)
      : FlatSource(extent.type, extent.order()),
        extent_(std::move(extent)),
        archive_(std::move(archive)),
        entry_(std::move(entry)) {}

  std::string describe() const override { return extent_.name; }

 private:
  void read_run(Index first, Index count, std::byte* out) const override {
    inflated().read({{first, count}}, out);
  }

  const Source& inflated() const {
    const std::lock_guard lock(mutex_);
    if (!elements_) {
      const bool fits = entry_.size <= largest_at_once && entry_.packed_size <= largest_at_once &&
                        fits_in_memory(2 * entry_.size + entry_.packed_size);
      auto elements = std::make_unique<StoredArray>(ArrayType{type().dtype, {type().size()}});
      elements->allocate();
      if (!fits || elements->data() == nullptr || !inflate_at_once(elements->data()))
        inflate_in_steps(*elements);
      elements_ = std::move(elements);
    }
    return *elements_;
  }

  /// The fast path. False on any failure, which inflate_in_steps() then reports.
  bool inflate_at_once(std::byte* elements) const {
    const Index start = archive_->offset_of(entry_);
    if (start + entry_.packed_size > extent_.file->size()) return false;
    const Buffer packed(entry_.packed_size);
    const Buffer whole(entry_.size);
    const std::span packed_bytes(packed.data(), packed.size());
    const std::span whole_bytes(whole.data(), whole.size());
    extent_.file->read_at(start, packed_bytes);
    extent_.file->require_unchanged();
    if (decode_raw_deflate(packed_bytes, whole_bytes) != whole_bytes.size() ||
        crc32_of(whole_bytes) != entry_.checksum)
      return false;
    std::copy_n(whole.data() + extent_.offset, type().nbytes(), elements);
    FileDType{type().dtype, extent_.big_endian}.decode(elements, type().size());
    return true;
  }

  void inflate_in_steps(StoredArray& elements) const {
    const DType dtype = type().dtype;
    const Index total = type().size();
    zip::EntryReader reader(*archive_, entry_);
    reader.read(extent_.offset);
    const Index step = step_bytes / itemsize(dtype);
    for (Index first = 0; first < total; first += step) {
      const Index count = std::min(step, total - first);
      std::string bytes = reader.read(count * itemsize(dtype));
      if (std::ssize(bytes) < count * itemsize(dtype)) throw Error("{} is truncated", extent_.name);
      auto* data = reinterpret_cast<std::byte*>(bytes.data());
      FileDType{dtype, extent_.big_endian}.decode(data, count);
      elements.write({{first, count}}, data);
    }
    while (!reader.read(step_bytes).empty()) continue;
  }

  FileExtent extent_;
  std::shared_ptr<zip::Archive> archive_;
  zip::Entry entry_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<StoredArray> elements_;
};

Member open_entry(const FilePtr& file, const std::shared_ptr<zip::Archive>& archive,
                  const zip::Entry& entry) {
  const std::string address = file->name() + ":" + member_name(entry);
  const Index offset = archive->offset_of(entry);
  zip::EntryReader reader(*archive, entry);
  if (reader.read(std::ssize(npy_signature)) != npy_signature)
    throw Error("{} is not in .npy format", address);
  const NpyHeader header =
      NpyHeader::read([&](Index count) { return reader.read(count); }, address);
  const FileExtent extent = header.extent(file, entry.is_stored() ? offset : 0, address);
  const Index present = entry.size - header.size;
  if (present < extent.type.nbytes()) throw truncated_array(extent, present);
  if (entry.is_stored()) {
    return header.open(checked_on_first_read(std::make_shared<FileSource>(extent), [=] {
      verify_stored(*file, entry, offset, address);
    }));
  }
  return with_metadata(header.open(std::make_shared<InflatedSource>(extent, archive, entry)), [] {
    return Metadata{.encoding = shared(Encoding{.compression = parse_compression("gzip")}),
                    .filters = {"gzip"}};
  });
}

Error not_npz(const File& file, const std::vector<zip::Entry>& entries) {
  for (const zip::Entry& entry : entries) {
    if (entry.name.ends_with(".pkl")) {
      return Error("{} is a PyTorch file: a pickle, which ndc never loads", file.name())
          .hint("if you trust it, convert it with safetensors.torch.save_file");
    }
    if (entry.name.starts_with("xl/") || entry.name == "content.xml")
      return Error("{} is a spreadsheet, which ndc does not read", file.name())
          .hint("save it as CSV");
  }
  return Error("{} is a zip archive without .npy members", file.name()).hint("unpack it first");
}

class NpzEdit final : public StagedEdit {
 public:
  NpzEdit(Replacement& replacement, const Format& format) : StagedEdit(replacement, format) {}

  /// A sparse array is the whole of its file, which therefore has one member: the default one.
  void save(std::span<const Item> items, const StoreOptions& options) override {
    const std::string& file = replacement().draft()->name();
    const bool was_sparse = has_member("format") && is_scipy_sparse(*members());
    const auto sparse = std::find_if(items.begin(), items.end(),
                                     [](const Item& item) { return is_sparse(item.structure); });
    if (!was_sparse && sparse == items.end())
      return StagedEdit::save(with_stored_names(items), options);
    const bool replaces_file = options.replace && items[0].path.empty();
    if (replaces_file && sparse == items.end()) return StagedEdit::save(items, options);
    if (replaces_file) items = items.subspan(1);
    const bool is_alone = items.size() == 1 && items[0].path == default_member;
    if (!is_alone ||
        !(was_sparse || replaces_file || names().empty() || names() == Strings{items[0].path})) {
      throw Error(
          "cannot save into {}: an .npz file with a sparse array holds nothing else, and no name "
          "for it",
          file)
          .hint("use a new file and name no member, or use HDF5");
    }
    if (options.no_clobber && !names().empty()) throw already_exists(file);
    if (options.append)
      throw Error("cannot append to the sparse array in {}", file)
          .hint("save the concatenation instead");
    const std::vector<Item> parts =
        sparse != items.end() ? scipy_members(*sparse) : std::vector{items[0]};
    StagedEdit::save(parts, options);
    keep_only(parts);
  }

  Member content(const ReadOptions& options) const override {
    return options.raw ? members() : with_sparse_assembled(members());
  }

 private:
  /// np.savez takes keys such as '/a', whose slash an item's path has lost.
  std::vector<Item> with_stored_names(std::span<const Item> given) const {
    std::vector<Item> items(given.begin(), given.end());
    for (Item& item : items) {
      if (!item.is_group() && !has_member(item.path) && has_member("/" + item.path))
        item.path.insert(0, "/");
    }
    return items;
  }

  void check(const Item& item) const override {
    constexpr std::size_t longest_name = 65000;
    if (item.path.size() > longest_name || item.path.find('\0') != std::string::npos ||
        !is_utf8(item.path))
      throw Error("'{}' cannot be the name of a member of an .npz file", item.path);
  }

  void assemble() const override {
    zip::Archive archive(replacement().replaces_content() ? replacement().original() : nullptr,
                         replacement().draft());
    const std::vector<zip::Entry> entries = archive.entries();
    std::map<std::string, const zip::Entry*> old;
    for (const zip::Entry& entry : entries) {
      if (entry.name.ends_with('/')) continue;
      const std::string name = member_name(entry);
      const bool stays = has_member(name) && (staged(name) == nullptr || name != entry.name);
      stays ? void(old[name] = &entry) : archive.remove(entry);
    }
    for (const std::string& name : names()) {
      const Staged* place = staged(name);
      if (place == nullptr) continue;
      // A member that was compressed stays compressed.
      const zip::Entry* const replaced = old[name];
      const int level = place->compression                              ? place->compression->level
                        : replaced != nullptr && !replaced->is_stored() ? 1
                                                                        : 0;
      archive.put(name + std::string(npy_extension), replaced, scratch(), place->offset,
                  place->size, level);
    }
    archive.finish();
  }
};

}  // namespace

bool is_npz(const File& file) {
  return file.has_at(0, "PK\x03\x04") || file.has_at(0, "PK\x05\x06");
}

Member open_npz(const FilePtr& file, const ReadOptions& options) {
  Listing listing{file->name() + ":"};

  const auto archive = std::make_shared<zip::Archive>(file);
  const std::vector<zip::Entry> entries = archive->entries();
  const auto is_array = [](const zip::Entry& entry) { return entry.name.ends_with(npy_extension); };
  if (!entries.empty() && std::none_of(entries.begin(), entries.end(), is_array))
    throw not_npz(*file, entries);
  // Of two entries with one name the later counts, as for NumPy.
  std::map<std::string, std::size_t> places;
  for (const zip::Entry& entry : entries) {
    if (entry.name.ends_with('/')) continue;
    const auto [place, is_new] = places.emplace(member_name(entry), listing.members.size());
    if (is_new) listing.members.emplace_back(place->first, nullptr);
    listing.members[place->second].second = [file, archive, entry] {
      return open_entry(file, archive, entry);
    };
  }
  const GroupPtr members = listed_group(std::move(listing));
  return options.raw ? members : with_sparse_assembled(members);
}

std::unique_ptr<Edit> edit_npz(const Format& format, Replacement& replacement,
                               const StoreOptions& /*options*/) {
  return std::make_unique<NpzEdit>(replacement, format);
}

}  // namespace ndc::io
