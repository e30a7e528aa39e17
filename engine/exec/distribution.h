#pragma once

#include <utility>

#include "engine/plan/plan.h"

namespace ndc::exec {

/// Which ranks of a job run a stage.
enum class Distribution : std::uint8_t {
  replicated,  ///< Each runs all of it, and nothing is exchanged.
  root_only,
  partitioned,
};

/// What becomes of the elements that a stage writes to its caller's sinks.
enum class SinkUse : std::uint8_t {
  none,      ///< It has no such sinks.
  consumed,  ///< The program uses them, so each rank needs them in sinks of its own.
  printed,   ///< Each rank has a sequential sink, but only the root's matters.
  saved,     ///< There is one of each sink, to which any rank can write.
};

SinkUse use_of(std::span<Sink* const> sinks);

/// It depends only on the plan, so that all ranks choose alike.
Distribution distribution_of(const Stage& stage, SinkUse use, const Settings& settings);

/// Whether a stage of this size is large enough to be worth the synchronisation of distributing it.
bool is_worth_distributing(double bytes, const Settings& settings);

/// What ranks must agree on before they distribute a stage.
std::string signature_of(const Stage& stage);

/// Sets an option for the stages that run while it lives.
class StageOption {
 public:
  /// What goes to sequential sinks is to be printed, which only the root rank does.
  static inline thread_local bool is_printing = false;
  /// Files are being changed in place, so only the root rank may read them.
  static inline thread_local bool is_serial = false;

  StageOption(bool& option, bool value) : option_(option), outer_(std::exchange(option, value)) {}
  ~StageOption() { option_ = outer_; }
  StageOption(const StageOption&) = delete;
  StageOption& operator=(const StageOption&) = delete;

 private:
  bool& option_;
  bool outer_;
};

}  // namespace ndc::exec
