// The admin port's routes. openapi.json describes each.
#pragma once

#include "server/admin/admin_guard.hpp"
#include "server/admin/room_routes.hpp"
#include "server/monitor/vitals.hpp"

namespace tickd {

class AdminPort {
 public:
  /// Starts answering, so that probes can tell a server that is starting from one that is dead. Throws `Error`.
  AdminPort(const Settings& settings, Vitals& vitals, Errands& errands);

  /// For the viewer, once the server listens.
  void set_web_port(std::uint16_t port) { web_port_ = port; }
  void reload() { guard_->reload(); }

 private:
  HttpResponse answer(const HttpRequest& request);
  HttpResponse guarded_route(const HttpRequest& request);
  HttpResponse health() const;
  HttpResponse readiness() const;
  HttpResponse trace(const HttpRequest& request);

  bool tls_;
  Vitals* vitals_;
  Errands* errands_;
  RoomRoutes rooms_;
  std::atomic<std::uint16_t> web_port_ = 0;
  std::optional<AdminGuard> guard_;
  /// Last, since its threads use the rest.
  HttpServer http_;
};

}  // namespace tickd
