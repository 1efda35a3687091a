#include "server/admin/admin_port.hpp"

#include <nlohmann/json.hpp>

#include "protocol/text/text.hpp"
#include "server/log/log.hpp"
#include "server/monitor/metrics.hpp"
#include "server/server.hpp"
#include "server/web/viewer.hpp"

namespace tickd {
namespace {

constexpr const char* kJsonType = "application/json";
constexpr double kTraceSecondsMax = 10;
const std::pair<std::string_view, std::string_view> kOpenApi[] = {
#include "embedded/openapi.inc"
};

HttpResponse json_response(const Json& json, int status = 200) {
  return {status, kJsonType, json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n'};
}

HttpResponse error_response(int status, const char* text) {
  HttpResponse response = json_response({{"error", text}}, status);
  if (status == 401) response.headers = {{"WWW-Authenticate", "Bearer"}};
  return response;
}

int status_for(CloseCode code) {
  if (code == CloseCode::not_found) return 404;
  return code == CloseCode::shutting_down ? 503 : 409;
}

/// The path with its variable parts, the second and the fourth, as "*".
std::string pattern_of(const std::vector<std::string>& segments) {
  std::string pattern;
  for (std::size_t i = 0; i < segments.size(); ++i) pattern += '/' + (i % 2 == 1 ? "*" : segments[i]);
  return std::count(pattern.begin(), pattern.end(), '/') == std::ssize(segments) ? pattern : "";
}

}  // namespace

AdminPort::AdminPort(const Settings& settings, Vitals& vitals, Errands& errands)
    : tls_(!settings.access.tls_key_file.empty()),
      vitals_(&vitals),
      errands_(&errands),
      rooms_(errands),
      http_(parse_address(settings.admin)) {
  const Peer local = http_.local();
  guard_.emplace(settings.access, local.loopback);
  http_.start([this](const HttpRequest& request) { return answer(request); });
  log::info("admin on http://{}/", local.address.text());
  if (!local.loopback && settings.access.admin_token_file.empty())
    log::info("the admin port serves only health and metrics, until access.admin_token_file is set");
}

HttpResponse AdminPort::answer(const HttpRequest& request) {
  try {
    const HttpHead& head = request.head;
    if (head.method == "GET" || head.method == "HEAD") {
      if (head.path == "/healthz") return health();
      if (head.path == "/readyz") return readiness();
      if (head.path == "/metrics") return {200, "text/plain; version=0.0.4; charset=utf-8", metrics_text(*vitals_)};
      // The viewer's files say nothing of the rooms, and a browser can fetch them only without a token.
      const std::uint16_t web_port = web_port_;
      if (std::optional<HttpResponse> page =
              viewer_page(head.path, {web_port != 0 ? std::optional(web_port) : std::nullopt, tls_, true}))
        return *page;
    }
    guard_->check(head);
    HttpResponse response = guarded_route(request);
    if (head.method != "GET" && response.status < 300)
      log::limited(LogLevel::info, "admin: {} {}", head.method, quote(head.path));
    return response;
  } catch (const HttpError& error) {
    return error_response(error.status, error.what());
  } catch (const Refusal& refusal) {
    return error_response(status_for(refusal.reason().code), refusal.what());
  } catch (const Error& error) {
    return error_response(400, error.what());
  }
}

HttpResponse AdminPort::guarded_route(const HttpRequest& request) {
  struct Route {
    std::string_view method;
    std::string_view pattern;
    std::function<HttpResponse()> answer;
  };
  const std::vector<std::string>& path = request.segments;
  const std::initializer_list<Route> routes = {
      {"GET", "/rooms", [&] { return json_response(rooms_.list()); }},
      {"POST", "/rooms", [&] { return json_response(rooms_.create(request.body), 201); }},
      {"GET", "/rooms/*", [&] { return json_response(rooms_.inspect(path[1])); }},
      {"DELETE", "/rooms/*", [&] { return json_response(rooms_.close(path[1])); }},
      {"GET", "/rooms/*/state", [&] { return json_response(rooms_.state(path[1])); }},
      {"POST", "/rooms/*/pause", [&] { return json_response(rooms_.set_paused(path[1], true)); }},
      {"POST", "/rooms/*/resume", [&] { return json_response(rooms_.set_paused(path[1], false)); }},
      {"POST", "/rooms/*/step", [&] { return json_response(rooms_.step(path[1])); }},
      {"DELETE", "/rooms/*/players/*", [&] { return json_response(rooms_.kick(path[1], path[3])); }},
      {"POST", "/drain",
       [&] {
         return json_response({{"rooms", errands_->run([](Server& server) {
                                  return server.drain(), server.lobby().open_rooms().size();
                                })}},
                              202);
       }},
      {"GET", "/trace", [&] { return trace(request); }},
      {"GET", "/openapi.json", [] {
         return HttpResponse{200, kJsonType, std::string(kOpenApi[0].second)};
       }}};
  const std::string pattern = pattern_of(path);
  std::vector<std::string> allowed;
  for (const Route& route : routes) {
    if (route.pattern != pattern) continue;
    if (allowed.emplace_back(route.method) == request.head.method) return route.answer();
  }
  if (allowed.empty())
    throw HttpError(404, "there is no route " + quote(request.head.path) + "; /openapi.json lists them");
  HttpResponse response = error_response(405, ("this route takes " + join(allowed, " or ")).c_str());
  response.headers = {{"Allow", join(allowed, ", ")}};
  return response;
}

HttpResponse AdminPort::health() const {
  // A restart would not mend a full disk, and would lose what the journals could not take, so that is no failure.
  const std::size_t failing = vitals_->read().census.journals_failing;
  const bool stuck = vitals_->stuck();
  return json_response(
      {{"status", stuck ? "stuck" : (failing != 0 ? "degraded" : "ok")}, {"journals_failing", failing}},
      stuck ? 503 : 200);
}

HttpResponse AdminPort::readiness() const {
  constexpr std::array kNames = {"starting", "ready", "draining"};
  const std::string_view status =
      vitals_->stuck() ? "stuck" : kNames.at(static_cast<std::size_t>(vitals_->stage.load()));
  return json_response({{"status", status}}, status == "ready" ? 200 : 503);
}

HttpResponse AdminPort::trace(const HttpRequest& request) {
  double seconds = 2;
  for (const auto& [key, given] : request.query) {
    if (key != "seconds") throw Error("a trace takes only 'seconds', got " + quote(key));
    seconds = parse_number(given).value_or(0);
    if (seconds <= 0 || seconds > kTraceSecondsMax)
      throw Error("seconds must be above 0 and at most 10, got " + quote(given));
  }
  if (!vitals_->tracer.start()) throw HttpError(409, "another trace is being recorded");
  errands_->sleep_for(std::chrono::duration<double>(seconds));
  return {200, kJsonType, vitals_->tracer.finish(), {{"Content-Disposition", "attachment; filename=tickd-trace.json"}}};
}

}  // namespace tickd
