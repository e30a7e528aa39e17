#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <ostream>
#include <random>

#include "cli/session/session.h"
#include "engine/exec/configuration.h"

namespace ndc::testing {

using namespace cli;
using namespace cpu;
using namespace exec;
using namespace io;
using namespace library;
using namespace parallel;

/// Seeded, so that a failure repeats.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  /// Both ends included.
  Index between(Index low, Index high) {
    return low + static_cast<Index>(bits() % static_cast<std::uint64_t>(high - low + 1));
  }
  std::uint64_t bits() { return engine_(); }
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[between(0, std::ssize(choices) - 1)];
  }

  Shape shape(Index most_axes, Index longest);
  Axes permutation(int ndim);

 private:
  std::mt19937_64 engine_;
};

/// Puts the settings back when it ends.
class ChangedSettings {
 public:
  explicit ChangedSettings(const Settings& changed) : before_(settings()) { configure(changed); }
  ~ChangedSettings() { configure(before_); }
  ChangedSettings(const ChangedSettings&) = delete;
  ChangedSettings& operator=(const ChangedSettings&) = delete;

 private:
  Settings before_;
};

/// An empty folder, removed with what is in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// What a program prints in `text` format, without the last newline, or "error: " and the message.
/// Each warning comes first, on a line of its own.
std::string outcome_of(const std::string& program);

/// The array's elements in C order, through a sink that takes tiles in any order.
std::string bytes_of(const NodePtr& array);

}  // namespace ndc::testing
