#include "cli/output/profile_report.h"

#include <sys/resource.h>

#include <algorithm>

#include "engine/base/profile.h"
#include "engine/base/settings.h"
#include "engine/base/text.h"
#include "engine/parallel/ranks/job.h"

namespace ndc {
namespace {

/// Of the largest process of the run.
Index peak_resident_bytes() {
  Index kibibytes = 0;
  for (const int whose : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    if (rusage usage{}; getrusage(whose, &usage) == 0)
      kibibytes = std::max<Index>(kibibytes, usage.ru_maxrss);
  }
  return std::ranges::max(from_each_rank(kibibytes)) * kibibyte;
}

std::string exact_size(Index bytes) {
  return bytes < kibibyte ? std::to_string(bytes)
                          : formatted("{} ({})", bytes, byte_size_text(bytes));
}

}  // namespace

ProfileReport::ProfileReport() : start_(std::chrono::steady_clock::now()) {
  start_counting_events();
}

std::string ProfileReport::text() const {
  add_up_events();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  std::string lines = "profile:\n";
  const auto add = [&](std::string_view label, const auto& value) {
    lines += formatted("  {:<19}{}\n", label, value);
  };
  add("passes:", event_count(Event::pass));
  add("bytes read:", exact_size(event_count(Event::byte_read)));
  add("bytes written:", exact_size(event_count(Event::byte_written)));
  add("bytes spilled:", exact_size(event_count(Event::byte_spilled)));
  add("bytes read back:", exact_size(event_count(Event::byte_read_back)));
  add("chunks decoded:", event_count(Event::chunk_decoded));
  add("buffers allocated:", formatted("{} ({} in all)", event_count(Event::buffer),
                                      byte_size_text(event_count(Event::buffer_byte))));
  add("peak memory:", formatted("{} (the budget is {})", byte_size_text(peak_resident_bytes()),
                                byte_size_text(settings().memory)));
  add("time:", formatted("{:.3f} s", elapsed.count()));
  return lines;
}

}  // namespace ndc
