#pragma once

#include <utility>

#include "engine/plan/plan.h"

namespace ndc {

/// Which ranks of a job run a stage.
enum class Division : std::uint8_t {
  every_rank,  ///< Each runs all of it, and nothing is exchanged.
  first_rank,
  shared,
};

/// Who needs what a stage writes to its caller's sinks.
enum class Audience : std::uint8_t {
  nobody,      ///< It has no such sinks.
  each_rank,   ///< Each has sinks of its own.
  first_rank,  ///< The same, but they are sequential and what the others get is not used.
  one_sink,    ///< There is one of each, to which any rank can write.
};

Audience audience_of(std::span<Sink* const> sinks);

/// It follows from the plan alone, so that all ranks choose alike.
Division division_of(const Stage& stage, Audience audience, const Settings& settings);

/// Whether a stage of this size is large enough to be worth the synchronisation of distributing it.
bool is_worth_sharing(double bytes, const Settings& settings);

/// What ranks must agree on before they share a stage.
std::string facts_about(const Stage& stage);

/// Sets an option for the stages that run while it lives.
class StageOption {
 public:
  /// What goes to sequential sinks is to be printed, which only the first rank does.
  static inline thread_local bool is_printing = false;
  /// Only the first rank may read files.
  static inline thread_local bool is_undivided = false;

  StageOption(bool& option, bool value) : option_(option), outer_(std::exchange(option, value)) {}
  ~StageOption() { option_ = outer_; }
  StageOption(const StageOption&) = delete;
  StageOption& operator=(const StageOption&) = delete;

 private:
  bool& option_;
  bool outer_;
};

}  // namespace ndc
