#include "games/arena/results.hpp"

#include <httplib.h>

#include <nlohmann/json.hpp>

namespace arena {

Reported report(const MatchResult& result, const tickd::Call& call, std::string_view webhook) {
  nlohmann::json json = {{"key", call.key},
                         {"room", call.room},
                         {"match", result.match},
                         {"slain", result.slain},
                         {"best", nlohmann::json::array()}};
  for (const Standing& standing : result.best)
    json["best"].push_back({{"name", standing.name.view()}, {"score", standing.score}});
  if (webhook.empty()) {
    if (std::fputs((json.dump() + '\n').c_str(), stdout) == EOF || std::fflush(stdout) != 0)
      throw tickd::Error("cannot write to standard output");
    return {};
  }
  const std::size_t path = std::min(webhook.find('/', webhook.find("://") + 3), webhook.size());
  httplib::Client client(std::string(webhook.substr(0, path)));
  client.set_connection_timeout(4);
  client.set_read_timeout(4);
  const httplib::Result response = client.Post(path < webhook.size() ? std::string(webhook.substr(path)) : "/",
                                               {{"Idempotency-Key", call.key}}, json.dump(), "application/json");
  // The address may hold a secret, so the error does not.
  if (!response) throw tickd::Error("the webhook failed: " + httplib::to_string(response.error()));
  if (response->status / 100 != 2) throw tickd::Error("the webhook answered " + std::to_string(response->status));
  return {};
}

}  // namespace arena
