#pragma once

#include <optional>

#include "engine/core/source.h"

namespace ndc {

/// A Source that can sometimes show its elements where they lie, which saves a copy.
class Lender {
 public:
  virtual ~Lender() = default;

  /// The box lasts at least until the running tasks end. Thread-safe.
  virtual std::optional<ConstBox> lend(const Region& region) const = 0;
};

inline std::optional<ConstBox> borrow(const Source& source, const Region& region) {
  const auto* lender = dynamic_cast<const Lender*>(&source);
  return lender != nullptr ? lender->lend(region) : std::nullopt;
}

}  // namespace ndc
