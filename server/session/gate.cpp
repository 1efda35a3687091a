#include "server/session/gate.hpp"

#include "net/prefetch.hpp"
#include "server/access/refusal.hpp"
#include "server/log/log.hpp"

namespace tickd {
namespace {

constexpr std::size_t kAcceptsPerTickMax = 256;
/// Connections past the limits are held just to be told why. Past this many more, they are simply closed.
constexpr std::size_t kRefusedLingeringMax = 256;
/// TLS and token checks are costly, so handshakes get this part of a tick at most.
constexpr int kHandshakeShare = 4;
constexpr double kAcceptWarningSeconds = 10;
constexpr std::uint32_t kSweepsPerSecond = 10;

}  // namespace

Gate::Gate(Reactor& reactor, Lobby& lobby, const RoomCommon& common)
    : reactor_(&reactor),
      lobby_(&lobby),
      clock_(common.clock),
      common_{common.settings, &common.blueprint->schema(), schema_to_text(common.blueprint->schema()),
              hash_schema(common.blueprint->schema())},
      access_(common.settings->access),
      listener_(std::make_unique<Listener>(reactor, parse_address(common.settings->listen))) {}

void Gate::receive() {
  const std::uint32_t tick_rate = common_.settings->sim.tick_rate;
  common_.now_seconds += 1.0 / tick_rate;
  if (listener_) accept();
  // Reads are asked for again only after the poll, so each connection gets one a tick however fast it sends.
  reactor_->poll();
  for (std::size_t i = 0; i < ready_.size(); ++i) {
    if (i + 2 < ready_.size()) prefetch(ready_[i + 2], sizeof(Session));
    if (i + 1 < ready_.size()) {
      ready_[i + 1]->warm_up();
      if (const InputQueue* inputs = ready_[i + 1]->inputs) prefetch(inputs, sizeof(InputQueue));
    }
    serve(*ready_[i]);
  }
  ready_.clear();
  // A handshake that overruns is paid for by those of the next ticks.
  const Duration share = Duration(std::chrono::seconds(1)) / tick_rate / kHandshakeShare;
  for (handshake_credit_ = std::min(handshake_credit_ + share, share);
       !greeting_.empty() && handshake_credit_.count() > 0; greeting_.pop_front()) {
    const Duration began = clock_->now();
    serve(*greeting_.front());
    handshake_credit_ -= std::min(clock_->now() - began, share * tick_rate);
  }
}

void Gate::accept() {
  for (std::size_t count = 0; count < kAcceptsPerTickMax; ++count) {
    try {
      std::optional<Listener::Accepted> accepted = listener_->accept();
      if (!accepted) return;
      auto session = std::make_unique<Session>(common_, std::move(accepted->stream), std::move(accepted->peer));
      if (access_.tls() != nullptr) session->stream().use_tls(*access_.tls());
      try {
        session->share = access_.admit(session->peer());
      } catch (const Refusal& refusal) {
        lobby_->close(*session, refusal.reason());
        if (refused_lingering_ == kRefusedLingeringMax) continue;
        ++refused_lingering_;
      }
      session->stream().on_ready([this, held = session.get()] {
        held->ready = true;
        held->welcomed() ? ready_.push_back(held) : greeting_.push_back(held);
      });
      session->stream().read();
      sessions_.push_back(std::move(session));
    } catch (const Error& error) {
      // The connection stays in the kernel's queue, and the next tick tries again.
      if (common_.now_seconds < next_accept_warning_) return;
      next_accept_warning_ = common_.now_seconds + kAcceptWarningSeconds;
      return log::warn("cannot accept connections for now: {}", error.what());
    }
  }
}

void Gate::serve(Session& session) {
  session.ready = false;
  try {
    if (session.stage() == Session::Stage::closing) {
      session.stream().take();
    } else {
      session.receive();
      while (act(session, session.next_request())) {
      }
    }
  } catch (const Refusal& refusal) {
    lobby_->close(session, refusal.reason());
  } catch (const Mismatch& mismatch) {
    lobby_->close(session, {CloseCode::mismatch, mismatch.what()});
  } catch (const std::exception& error) {
    lobby_->close(session, {CloseCode::bad_data, error.what()});
  }
  const Stream& stream = session.stream();
  if (!stream.ended().empty())
    lobby_->close(session,
                  {stream.tls_failed() && !session.welcomed() ? CloseCode::bad_data : CloseCode::lost, stream.ended()});
  session.stream().flush();
  session.stream().read();
}

bool Gate::act(Session& session, Inbound::Request request) {
  if (const auto* input = std::get_if<Inbound::Input>(&request)) {
    take_input(session, *input, *common_.schema);
  } else if (const auto* ping = std::get_if<Inbound::Ping>(&request)) {
    put_pong(session.stream().outbox(), {ping->stamp, session.room() != nullptr ? session.room()->world().tick() : 0});
  } else if (auto* hello = std::get_if<Hello>(&request)) {
    // A resume token stands in for the join token, which may have expired since.
    hello->resume_token.empty() ? access_.authorise(*hello) : static_cast<void>(lobby_->held_seat(*hello));
    session.hello = std::move(*hello);
  } else if (std::holds_alternative<Inbound::NeedsSchema>(request)) {
    put_frame(session.stream().outbox(), FrameKind::schema_request, "");
  } else if (std::holds_alternative<Inbound::Settled>(request)) {
    lobby_->place(session);
  } else {
    if (const auto* goodbye = std::get_if<CloseReason>(&request)) {
      const bool complains = goodbye->code == CloseCode::mismatch || goodbye->code == CloseCode::bad_data;
      lobby_->close(session, {complains ? goodbye->code : CloseCode::left,
                              complains ? "the client refuses: " + goodbye->text : "the player left"});
    }
    return false;
  }
  return true;
}

void Gate::take_input(Session& session, const Inbound::Input& input, const Schema& schema) {
  if (session.player == PlayerId::none) throw Refusal(CloseCode::unauthorised, "a spectator cannot send inputs");
  session.inputs->push(input, schema.inputs[input.decoded.number].type->size);
}

void Gate::sweep() {
  const std::size_t ticks_per_round = std::max(common_.settings->sim.tick_rate / kSweepsPerSecond, 1U);
  for (std::size_t left = (sessions_.size() + ticks_per_round - 1) / ticks_per_round; left > 0; --left) {
    if (next_to_sweep_ >= sessions_.size()) next_to_sweep_ = 0;
    Session& session = *sessions_[next_to_sweep_];
    if (const std::optional<CloseReason> reason = session.overdue()) lobby_->close(session, *reason);
    skipped_updates_ += session.take_skipped_updates();
    if (session.flush() || session.ready) {
      ++next_to_sweep_;
      continue;
    }
    if (!session.share) --refused_lingering_;
    std::swap(sessions_[next_to_sweep_], sessions_.back());
    sessions_.pop_back();
  }
}

void Gate::close_all(const CloseReason& reason) {
  listener_.reset();
  for (const std::unique_ptr<Session>& session : sessions_) lobby_->close(*session, reason);
}

}  // namespace tickd
