#include "engine/storage/file_mappings.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <span>

#include "engine/base/error.h"
#include "engine/storage/file.h"

namespace ndc {
namespace {

constexpr Index shortest_view = 64 * kibibyte;
constexpr Index longest_view = 8 * mebibyte;

constexpr Index mapped_for_a_thread = 24 * mebibyte;
constexpr Index worst_case_for_a_thread = 256 * mebibyte;

/// A probe of one place in a file is assumed to be valid within this distance.
constexpr Index neighbourhood = 8 * mebibyte;

/// The most that a view adds to resident memory. Touching a byte can bring in its whole huge page,
/// but those of a thread's latest views have been counted.
Index newly_mapped_bytes(const std::byte* data, Index bytes) {
  thread_local std::array<std::uintptr_t, 2 * FileMappings::most_views> latest{};
  thread_local std::size_t next = 0;
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  Index added = 0;
  for (auto page = address / huge_page; page <= (address + bytes - 1) / huge_page; ++page) {
    if (std::ranges::count(latest, page) > 0) continue;
    latest[next++ % latest.size()] = page;
    added += huge_page;
  }
  return added;
}

long faults_so_far() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_minflt;
}

/// Times mapping and copying, each on one half of a huge page's worth of a mapped file. Mapping and
/// unmapping small pages takes from 0.4 to 1.5 times as long as copying them, according to the
/// processor.
bool maps_faster_than_it_copies(const File& file, std::byte* mapping, Index start) {
  using Clock = std::chrono::steady_clock;
  constexpr Index half = huge_page / 2;
  std::array<std::byte, shortest_view> copy{};
  const auto began = Clock::now();
  const volatile std::byte* const pages = mapping + start;
  for (Index done = 0; done < half; done += shortest_view) copy[0] = pages[done];
  madvise(mapping + start, half, MADV_DONTNEED);
  const auto mapped = Clock::now();
  for (Index done = half; done < huge_page; done += shortest_view)
    if (pread(file.descriptor(), copy.data(), copy.size(), start + done) < 0) return false;
  return mapped - began < Clock::now() - mapped;
}

std::atomic<FileMappings*> active = nullptr;

}  // namespace

FileMappings::FileMappings(int threads, Index spare_bytes)
    : bytes_between_releases_(threads * mapped_for_a_thread) {
  if (spare_bytes >= threads * worst_case_for_a_thread) active = this;
}

FileMappings::~FileMappings() {
  active = nullptr;
  for (const Mapping& mapping : std::span(mappings_).first(count_))
    munmap(mapping.data, mapping.size);
  if (count_ > 0) sigaction(SIGBUS, &earlier_handler_, nullptr);
}

const std::byte* FileMappings::try_view(const FilePtr& file, Index offset, Index bytes) {
  FileMappings* const all = active;
  if (all == nullptr || bytes < shortest_view || bytes > longest_view) return nullptr;
  Mapping* mapping = all->mapping_of(file);
  if (mapping == nullptr || offset + bytes > mapping->size ||
      !mapping->seems_cheap(offset + bytes - 1))
    return nullptr;
  if ((all->bytes_viewed_ += newly_mapped_bytes(mapping->data + offset, bytes)) >
      all->bytes_between_releases_) {
    all->bytes_viewed_ = 0;
    // Views that are in use stay valid: their pages come back when they are touched.
    for (const Mapping& each : std::span(all->mappings_).first(all->count_))
      madvise(each.data, each.size, MADV_DONTNEED);
    require_intact();
  }
  return mapping->data + offset;
}

bool FileMappings::Mapping::seems_cheap(Index offset) {
  if (std::abs(offset - tried_offset) >= neighbourhood) {
    tried_offset = offset;
    // A probe that fails interrupts the other threads to unmap its pages, so they get rarer.
    constexpr Index longest_pause = 32;
    if (probes_to_skip-- > 0) return false;
    was_cheap = is_cheap(offset);
    failed_probes = was_cheap ? 0 : failed_probes + 1;
    probes_to_skip = std::clamp<Index>(2 * (failed_probes - 2), 0, longest_pause);
  }
  return was_cheap;
}

bool FileMappings::Mapping::is_cheap(Index offset) const {
  const Index start = offset / huge_page * huge_page;
  const auto is_cached = [&](Index place) {
    unsigned char state = 0;
    return mincore(data + place, 1, &state) == 0 && (state & 1) != 0;
  };
  if (!is_cached(start)) return false;
  if (start + huge_page > size) return true;
  if (!is_cached(start + huge_page / 2)) return false;
  // A huge page takes one fault.
  const long before = faults_so_far();
  const volatile std::byte* const page = data + start;
  [[maybe_unused]] const std::byte touched = page[0] | page[huge_page / 2];
  if (faults_so_far() - before <= 1) return true;
  static const bool small_pages_are_cheap = maps_faster_than_it_copies(*file, data, start);
  if (!small_pages_are_cheap) madvise(data + start, huge_page, MADV_DONTNEED);
  return small_pages_are_cheap;
}

FileMappings::Mapping* FileMappings::mapping_of(const FilePtr& file) {
  if (file->descriptor() < 0) return nullptr;
  const std::lock_guard lock(adding_);
  for (Mapping& mapping : std::span(mappings_).first(count_))
    if (mapping.file == file) return &mapping;
  if (count_ == mappings_.size()) return nullptr;

  Mapping& added = mappings_[count_];
  added.size = file->size();
  void* const data = mmap(nullptr, added.size, PROT_READ, MAP_SHARED, file->descriptor(), 0);
  if (data == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
  added.data = static_cast<std::byte*>(data);
  added.file = file;
  added.tried_offset = -neighbourhood;
  if (count_++ == 0) {
    struct sigaction action {};
    action.sa_sigaction = replace_with_zeros;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGBUS, &action, &earlier_handler_);
  }
  return &added;
}

void FileMappings::replace_with_zeros(int /*signal*/, siginfo_t* info, void* /*context*/) {
  FileMappings* const all = active;
  const auto* place = static_cast<std::byte*>(info->si_addr);
  for (Mapping& mapping : std::span(all->mappings_).first(all->count_)) {
    if (place < mapping.data || place >= mapping.data + mapping.size) continue;
    mapping.has_failed = true;
    if (mmap(mapping.data, mapping.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == mapping.data)
      return;
  }
  sigaction(SIGBUS, &all->earlier_handler_,
            nullptr);  // The fault then recurs, and goes to the earlier handler.
}

void FileMappings::require_intact() {
  const FileMappings* const all = active;
  if (all == nullptr) return;
  for (const Mapping& mapping : std::span(all->mappings_).first(all->count_)) {
    mapping.file->require_unchanged();
    if (mapping.has_failed)
      throw Error("cannot read {}: a part of it is gone or unreadable", mapping.file->name());
  }
}

}  // namespace ndc
