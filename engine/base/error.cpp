#include "engine/base/error.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace ndc {
namespace {

/// Insertions, deletions, replacements and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto same = [first = lower_case(from), second = lower_case(to)](
                        std::size_t i, std::size_t j) { return first[i - 1] == second[j - 1]; };
  std::vector<std::vector<std::size_t>> cost(from.size() + 1,
                                             std::vector<std::size_t>(to.size() + 1));
  for (std::size_t i = 0; i <= from.size(); ++i) {
    for (std::size_t j = 0; j <= to.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

Error error_for(const std::exception& failure) {
  if (const auto* error = dynamic_cast<const Error*>(&failure)) return *error;
  if (dynamic_cast<const std::bad_alloc*>(&failure) != nullptr)
    return Error("out of memory")
        .hint("lower --memory, so that more goes to disk")
        .as(ExceptionClass::memory_error);
  return Error("{}", failure.what());
}

Error&& Error::at(const Span& span) {
  if (span_.script == nullptr) span_ = span;
  return std::move(*this);
}

Error&& Error::suggest(std::string_view given, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_typed_name = 200;
  if (given.size() > longest_typed_name) return std::move(*this);
  std::size_t best = std::min<std::size_t>((given.size() + 1) / 3, 2) + 1;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= given.size() + best || given.size() >= candidate.size() + best)
      continue;
    const std::size_t distance = edit_distance(given, candidate);
    // A word that also begins otherwise, as `label` and `ravel` do, is another word and no typo.
    const bool is_typo = distance <= 1 || lower_case(given.substr(0, 2)) ==
                                              lower_case(std::string_view(candidate).substr(0, 2));
    if (distance < best && is_typo && candidate != given) {
      best = distance;
      hint("did you mean '{}'?", candidate);
    }
  }
  return std::move(*this);
}

Error&& Error::about(std::string_view subject) {
  message_ = formatted("{}: {}", subject, message_);
  return std::move(*this);
}

Error&& Error::because(Cause cause) {
  cause_ = cause;
  switch (cause) {
    case Cause::failed_assertion: return as(ExceptionClass::assertion_error);
    case Cause::dangling_link:
    case Cause::no_match: return as(ExceptionClass::key_error);
    case Cause::access_denied: return as(ExceptionClass::permission_error);
    case Cause::wrong_dtype: return as(ExceptionClass::type_error);
    case Cause::spoiled_file:
    case Cause::needs_data: return uncatchable();
    default: return std::move(*this);
  }
}

Error&& Error::as(ExceptionClass type) {
  class_ = type;
  return std::move(*this);
}

Error&& Error::carrying(std::shared_ptr<const void> raised) {
  carried_ = std::move(raised);
  return std::move(*this);
}

Error os_error(std::string_view action, std::string_view name) {
  const int number = errno;
  return Error("cannot {} {}: {}", action, name, std::generic_category().message(number))
      .as(class_of_errno(number));
}

}  // namespace ndc
