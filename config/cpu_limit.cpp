#include "config/cpu_limit.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <thread>
#include <vector>

namespace tickd {
namespace {

bool lists_cpu(const std::string& names) { return (',' + names + ',').find(",cpu,") != std::string::npos; }

std::optional<std::string> own_group(const std::string& root, bool version_2) {
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string number, controllers, path;
       std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), path);) {
    if (version_2 ? controllers.empty() : lists_cpu(controllers)) return path;
  }
  return std::nullopt;
}

/// No limit is spelt "max" in version 2, and -1 in version 1.
std::optional<double> quota_in(const std::string& folder, bool version_2) {
  double quota = 0;
  double period = 0;
  if (version_2) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace

std::optional<double> cpu_quota(const std::string& root) {
  std::optional<double> least;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // Number, parent, device, what is mounted, where, options..., "-", type, source, the type's options.
    std::istringstream words(line);
    const std::vector<std::string> fields(std::istream_iterator<std::string>(words), {});
    const auto dash = std::find(fields.begin(), fields.end(), "-");
    if (dash - fields.begin() < 5 || fields.end() - dash < 4) continue;
    const bool version_2 = dash[1] == "cgroup2";
    if (!version_2 && !(dash[1] == "cgroup" && lists_cpu(dash[3]))) continue;
    std::string group = own_group(root, version_2).value_or("");
    // A container may have only its own part of the tree mounted.
    if (fields[3] != "/") group = group.starts_with(fields[3]) ? group.substr(fields[3].size()) : "";
    // A limit on any group above holds too.
    for (const std::string top = root + fields[4];; group.erase(std::min(group.rfind('/'), group.size() - 1))) {
      if (const std::optional<double> quota = quota_in(top + group, version_2))
        least = std::min(*quota, least.value_or(*quota));
      if (group.empty()) break;
    }
  }
  return least;
}

std::size_t cpus_allowed() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace tickd
