// The subcommands that only read something and say what it is: schema, config and token.
#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "files/text_file.hpp"
#include "protocol/schema/compare.hpp"
#include "protocol/schema/csharp.hpp"
#include "protocol/schema/typescript.hpp"
#include "protocol/text/text.hpp"
#include "server/access/access.hpp"
#include "server/admin/admin_guard.hpp"
#include "server/core/advertisement.hpp"
#include "server/front/connection_limits.hpp"

namespace tickd {
namespace {

Schema read_schema(const std::string& file) {
  try {
    const std::string text = read_text_file(file);
    return in_file(file, [&] { return schema_from_text(text); });
  } catch (const Error& error) {
    // Status 1 is kept for a schema that was read and would break.
    throw UsageError(error.what());
  }
}

std::string schema_in_language(const Schema& schema, const SchemaArguments& arguments, bool on_one_line) {
  if (arguments.typescript) return schema_to_typescript(schema);
  if (arguments.csharp) return schema_to_csharp(schema);
  return schema_to_text(schema, on_one_line ? -1 : 2);
}

/// One that does not exist yet is fine, since the server makes it.
void check_data_dir(const std::string& folder) {
  std::error_code absent;
  if (std::filesystem::exists(folder, absent) && !std::filesystem::is_directory(folder, absent))
    throw UsageError("data_dir: " + quote(folder) + " is not a directory");
}

}  // namespace

int schema_command(const Invocation& invocation, const Configuration& configuration, const SchemaArguments& arguments) {
  const std::shared_ptr<const Blueprint> blueprint = configuration.make_blueprint();
  if (arguments.old_file.empty()) {
    print_line(schema_in_language(blueprint->schema(), arguments, invocation.json));
    return 0;
  }
  const std::vector<Difference> differences = compare_schemas(blueprint->schema(), read_schema(arguments.old_file));
  const bool breaks = std::any_of(differences.begin(), differences.end(),
                                  [](const Difference& difference) { return difference.breaks; });
  if (invocation.json) {
    Json changes = Json::array();
    for (const Difference& difference : differences)
      changes.push_back({{"text", difference.text}, {"breaks", difference.breaks}});
    print_json({{"compatible", !breaks}, {"changes", changes}});
  } else {
    for (const Difference& difference : differences)
      print_line((difference.breaks ? "breaks  " : "works   ") + difference.text);
    if (differences.empty()) print_line("nothing changed");
    print_line(breaks ? "clients of the old schema would be refused" : "clients of the old schema keep working");
  }
  return breaks ? kExitFailure : 0;
}

int config_command(const Invocation& invocation, const Configuration& configuration, bool check) {
  if (check) {
    const Settings& settings = configuration.settings();
    print_warnings(configuration.load_game_data().warnings);
    const Access keys(settings.access);
    print_warnings(token_warnings(settings.access));
    read_admin_token(settings.access);
    read_trusted_proxies(settings.access);
    check_data_dir(std::string(settings.data_dir));
    if (settings.is_in_cluster()) check_advertised_addresses(settings, parse_address(settings.listen));
    print_note("the settings, and the files that they name, are valid");
  } else {
    print_warnings(configuration.warnings());
  }
  print_json(configuration.to_json(), invocation.json ? -1 : 2);
  return 0;
}

int token_command(const Invocation& invocation, const Configuration& configuration, const TokenArguments& arguments) {
  const AccessSettings& access = configuration.settings().access;
  const std::string file = arguments.key_file.empty() ? std::string(access.token_key_file) : arguments.key_file;
  if (arguments.claims.room.size() > kNameBytesMax) throw UsageError("--room: a room's name takes at most 64 bytes");
  if (file.empty()) throw UsageError("give --key-file, or settings with access.token_key_file");
  const bool takes_tokens = access.token_algorithm != TokenAlgorithm::off;
  const TokenAlgorithm algorithm =
      arguments.algorithm.value_or(takes_tokens ? access.token_algorithm : TokenAlgorithm::HS256);
  const std::int64_t expires = unix_seconds_now() + arguments.valid_seconds;
  std::string token;
  try {
    token = TokenKey(algorithm, file, TokenKey::Use::mint).mint(arguments.claims, expires, access);
  } catch (const std::exception& error) {
    throw UsageError(error.what());
  }
  if (invocation.json) {
    print_json({{"token", token}, {"expires", expires}});
  } else {
    print_line(token);
  }
  return 0;
}

}  // namespace tickd
