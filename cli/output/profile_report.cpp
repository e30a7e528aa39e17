#include "cli/output/profile_report.h"

#include <sys/resource.h>

#include <algorithm>

#include "engine/base/profile.h"
#include "engine/base/text.h"
#include "engine/parallel/scheduler.h"
#include "engine/storage/budget.h"

namespace ndc::cli {
namespace {

/// Of the largest process of the run.
Index peak_resident_bytes() {
  Index kibibytes = 0;
  for (const int whose : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    if (rusage usage{}; getrusage(whose, &usage) == 0)
      kibibytes = std::max<Index>(kibibytes, usage.ru_maxrss);
  }
  return std::ranges::max(parallel::all_gather(kibibytes)) * kibibyte;
}

Index total_of(Event event) {
  Index count = event_count(event);
  parallel::sum_over_processes({&count, 1});
  return count;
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
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  std::string lines = "profile:\n";
  const auto add = [&](std::string_view label, const auto& value) {
    lines += formatted("  {:<18} {}\n", label, value);
  };
  // Every process takes part in each pass, so passes are not added up.
  add("passes:", event_count(Event::pass));
  add("bytes read:", exact_size(total_of(Event::byte_read)));
  add("bytes written:", exact_size(total_of(Event::byte_written)));
  add("bytes spilled:", exact_size(total_of(Event::byte_spilled)));
  add("bytes read back:", exact_size(total_of(Event::byte_read_back)));
  add("chunks decoded:", total_of(Event::chunk_decoded));
  add("loops compiled:", event_count(Event::loop_compiled));
  add("device launches:", event_count(Event::device_launch));
  add("device bytes moved:", exact_size(event_count(Event::device_byte)));
  const Index buffers = total_of(Event::buffer);
  add("buffers allocated:",
      formatted("{} ({} in all)", buffers, byte_size_text(total_of(Event::buffer_byte))));
  add("peak memory:", formatted("{} (the budget is {})", byte_size_text(peak_resident_bytes()),
                                byte_size_text(budget().memory)));
  add("time:", formatted("{:.3f} s", elapsed.count()));
  return lines;
}

}  // namespace ndc::cli
