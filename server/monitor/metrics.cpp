#include "server/monitor/metrics.hpp"

#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <fstream>

namespace tickd {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

template <class Number>
ClientMetric sample(Number value, std::vector<ClientMetric::Label> labels = {}) {
  ClientMetric metric;
  metric.label = std::move(labels);
  metric.counter.value = metric.gauge.value = static_cast<double>(value);
  return metric;
}

ClientMetric histogram(const Vitals::Times& times, std::vector<ClientMetric::Label> labels = {}) {
  ClientMetric metric = sample(0, std::move(labels));
  metric.histogram.sample_sum = times.seconds;
  for (std::size_t bucket = 0; bucket < times.counts.size(); ++bucket) {
    metric.histogram.bucket.push_back(
        {metric.histogram.sample_count += times.counts[bucket],
         bucket < Vitals::kEdges.size() ? Vitals::kEdges[bucket] : std::numeric_limits<double>::infinity()});
  }
  return metric;
}

long resident_bytes() {
  long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

std::string metrics_text(const Vitals& vitals) {
  const Vitals::Reading reading = vitals.read();
  const Census& census = reading.census;
  std::vector<ClientMetric> phases;
  phases.reserve(kTickPhases);
  for (std::size_t phase = 0; phase < kTickPhases; ++phase)
    phases.push_back(
        histogram(reading.phases[phase], {{"phase", std::string(name_of(static_cast<TickPhase>(phase)))}}));
  std::vector<ClientMetric> closes;
  closes.reserve(kCloseCodeNames.size());
  for (std::size_t code = 0; code < kCloseCodeNames.size(); ++code)
    closes.push_back(sample(census.closes[code], {{"reason", std::string(kCloseCodeNames[code])}}));

  std::vector<prometheus::MetricFamily> families = {
      {"tickd_tick_seconds",
       "How long a tick of all the rooms took.",
       MetricType::Histogram,
       {histogram(reading.ticks)}},
      {"tickd_phase_seconds", "The time in one phase of a tick, added up over rooms and workers.",
       MetricType::Histogram, phases},
      {"tickd_closes_total", "Connections that were closed.", MetricType::Counter, closes}};
  const auto add = [&](const std::string& name, auto value, const char* help) {
    families.push_back(
        {name, help, name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge, {sample(value)}});
  };
  add("tickd_ticks_total", census.ticks, "Ticks, with those that an idle server slept through.");
  add("tickd_tick_overruns_total", census.overruns, "Ticks that took longer than one lasts.");
  add("tickd_ticks_dropped_total", census.dropped_ticks, "Ticks that were given up, and not caught up on.");
  add("tickd_sent_bytes_total", census.traffic.sent_bytes, "Bytes written to clients' sockets.");
  add("tickd_received_bytes_total", census.traffic.received_bytes, "Bytes read from clients' sockets.");
  add("tickd_skipped_updates_total", census.traffic.skipped_updates, "State updates that slow clients went without.");
  add("tickd_rooms", census.rooms, "Open rooms.");
  add("tickd_clients", census.clients, "Open connections.");
  add("tickd_players", census.players, "Seats that are taken or held.");
  add("tickd_entities", census.entities, "Entities in all rooms.");
  add("tickd_journal_lag_seconds", census.journal_lag_seconds,
      "The most play that a power cut would cost any room now.");
  add("tickd_journals_failing", census.journals_failing, "Rooms whose journal cannot be written.");
  add("tickd_workers", census.workers, "Threads that simulate.");
  add("tickd_draining", vitals.stage == Vitals::Stage::draining, "1 once the server takes no new players.");
  add("process_cpu_seconds_total", in_seconds(process_cpu_time()), "User and system CPU time.");
  add("process_resident_memory_bytes", resident_bytes(), "Resident memory.");
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace tickd
