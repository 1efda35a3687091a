#pragma once

#include <optional>
#include <string>

namespace tickd {

/// The cores that this process's control groups allow, of version 1 or 2, or none if they set no limit. `root` is the
/// folder that holds /proc and /sys.
std::optional<double> cpu_quota(const std::string& root = "");

/// How many CPUs this process may run on.
std::size_t cpus_allowed();

}  // namespace tickd
