#pragma once

#include "server/monitor/vitals.hpp"

namespace tickd {

/// In Prometheus's text format. Every label's values are fixed, so no client can add a series.
std::string metrics_text(const Vitals& vitals);

}  // namespace tickd
