#pragma once

#include <chrono>
#include <string>

namespace ndc::cli {

/// Counts what the run does from now on, for --profile.
class ProfileReport {
 public:
  ProfileReport();

  std::string text() const;

 private:
  std::chrono::steady_clock::time_point start_;
};

}  // namespace ndc::cli
