#include <csignal>

#include "server/cli/commands.hpp"
#include "server/log/log.hpp"
#include "server/server.hpp"

namespace tickd {

int serve_command(const Invocation& invocation, const Configuration& configuration, const Replay* replay) {
  // Signals are caught before anything slow, so that one during start-up still ends in a clean exit.
  Reactor reactor;
  bool stop = false;
  bool reload = false;
  reactor.on_signals({SIGTERM, SIGINT, SIGHUP}, [&](int signal) { (signal == SIGHUP ? reload : stop) = true; });
  // A reader of the log that goes away must not end the matches.
  std::signal(SIGPIPE, SIG_IGN);
  // A limit on the size of files then fails a write, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  raise_descriptor_limit();

  const log::Output output(configuration.settings().log.level);
  SystemClock clock;
  Server server(configuration, clock, reactor, replay);
  Address reachable = server.address();
  if (reachable.host == "0.0.0.0" || reachable.host == "::") reachable.host = "127.0.0.1";
  const AccessSettings& access = configuration.settings().access;
  const std::string target = reachable.text() + (access.tls_key_file.empty() ? "" : " --tls") +
                             (access.token_key_file.empty() ? "" : " --token-file FILE");
  if (replay != nullptr) {
    log::info("to watch: {} client {} --spectate", invocation.program, target);
  } else {
    log::info("to join:      {} client {}", invocation.program, target);
    log::info("to load-test: {} load {} --clients 100", invocation.program, target);
  }

  while (!stop && (replay == nullptr || server.room_count() != 0)) {
    server.tick();
    if (std::exchange(reload, false)) server.reload();
  }
  server.shut_down();
  return 0;
}

}  // namespace tickd
