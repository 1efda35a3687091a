// One host's way to a real database, which outlives the servers that connect to it, and fails on demand. It is SQLite
// in memory, or else PostgreSQL if the variable POSTGRES_URL names one.
#pragma once

#include <cstdlib>
#include <map>
#include <tickd/error.hpp>

#include "store/postgres.hpp"
#include "store/sqlite.hpp"

namespace tickd {

class FakeDatabase {
 public:
  std::unique_ptr<Database> connect() { return std::make_unique<Link>(*this); }
  /// The servers that have connected so far have died, and change nothing from now on.
  void cut_connections() {
    ++generation_;
    hear_ = nullptr;
  }
  /// From now on this leads to the same database as that one, as if both were a cluster's.
  void share_with(const FakeDatabase& other) { shared_ = other.shared_; }
  /// Tells this host's server what others have notified it of. It misses whatever comes during a failure.
  void deliver_notifications() {
    for (const std::string& text : std::exchange(shared_->notifications[server_], {})) {
      if (hear_ && failure.empty()) hear_(text);
    }
  }

  /// While there is one, every transaction fails with it.
  std::string failure;
  /// While this is set, every transaction works and then reports a failure, as when a connection breaks at the commit.
  bool loses_answers = false;
  /// It is called just before each transaction, and just after.
  std::function<void()> around_transaction;

 private:
  static std::unique_ptr<Database> open_real() {
    const char* url = std::getenv("POSTGRES_URL");  // NOLINT(concurrency-mt-unsafe): no test sets a variable.
    if (url == nullptr) return open_sqlite("", SqliteUse::serve);
    std::unique_ptr<Database> database = open_postgres(url);
    // The tables are then this connection's alone, and go with it.
    database->run("SET search_path TO pg_temp");
    return database;
  }

  struct Shared {
    std::unique_ptr<Database> real = open_real();
    /// By the server that they are for.
    std::map<std::string, std::vector<std::string>> notifications;
  };

  class Link final : public Database {
   public:
    explicit Link(FakeDatabase& to) : to_(&to), generation_(to.generation_) {}

    std::vector<SqlRow> run(const char* sql, const SqlValues& values) override {
      return to_->shared_->real->run(sql, values);
    }

    std::vector<std::vector<SqlRow>> run_each(const char* sql, const std::vector<SqlValues>& lists) override {
      return to_->shared_->real->run_each(sql, lists);
    }

    void transaction(const std::function<void()>& work) override {
      if (to_->around_transaction) to_->around_transaction();
      if (generation_ != to_->generation_) throw Error("the server is dead");
      if (!to_->failure.empty()) throw Error(to_->failure);
      to_->shared_->real->transaction(work);
      if (to_->around_transaction) to_->around_transaction();
      if (to_->loses_answers) throw Error("the connection has broken");
    }

    bool is_shared() const override { return to_->shared_->real->is_shared(); }
    void prepare_for_tables() override { to_->shared_->real->prepare_for_tables(); }

    void notify(const std::string& server, const std::string& text) override {
      to_->shared_->notifications[server].push_back(text);
    }

    std::unique_ptr<Listening> listen(const std::string& server, const Hear& hear) override {
      to_->server_ = server;
      to_->hear_ = hear;
      return nullptr;
    }

   private:
    FakeDatabase* to_;
    std::uint64_t generation_;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
  std::uint64_t generation_ = 0;
  std::string server_;
  Database::Hear hear_;
};

}  // namespace tickd
