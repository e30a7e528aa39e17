#pragma once

#include "engine/backends/device/device.h"
#include "engine/base/machine.h"
#include "engine/base/profile.h"
#include "tests/unit/support.h"

namespace ndc::testing {

/// While it lives, evaluation is on the device that NDC_TEST_DEVICE names, or else on OpenCL. The
/// test fails if by its end no kernel has been launched.
class DeviceUnderTest {
 public:
  explicit DeviceUnderTest(const Settings& others = settings()) : changed_(with_device(others)) {
    start_counting_events();
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): a device that has failed should end the tests.
  ~DeviceUnderTest() {
    (**this).finish();
    CHECK(event_count(Event::device_launch) > 0);
  }
  DeviceUnderTest(const DeviceUnderTest&) = delete;
  DeviceUnderTest& operator=(const DeviceUnderTest&) = delete;

  device::Device& operator*() const { return *device::Device::open(settings()); }

 private:
  static Settings with_device(Settings chosen) {
    const std::string_view name = environment_variable("NDC_TEST_DEVICE");
    chosen.device = name.empty() ? "opencl" : name;
    return chosen;
  }

  ChangedSettings changed_;
};

}  // namespace ndc::testing
