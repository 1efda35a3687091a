#include "protocol/text/json_text.hpp"

#include <nlohmann/json.hpp>
#include <set>
#include <tickd/error.hpp>

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

/// A first pass that refuses what the parser would accept in silence, before any tree is built.
class Checker final : public nlohmann::json_sax<Json> {
 public:
  explicit Checker(std::size_t keys_max) : keys_max_(keys_max) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& key) override {
    Level& level = levels_.back();
    level.key = key;
    if (!level.seen.insert(key).second) throw Error(quote(path()) + " is given twice");
    if (level.seen.size() > keys_max_) throw Error("an object has more than " + std::to_string(keys_max_) + " keys");
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view what = error.what();
    throw Error(printable(what.substr(what.find("] ") + 2), 400));
  }

 private:
  struct Level {
    std::string key;
    std::set<std::string> seen;
  };

  bool open() {
    levels_.emplace_back();
    if (levels_.size() > kJsonDepthMax) throw Error("nested more than " + std::to_string(kJsonDepthMax) + " deep");
    return true;
  }
  bool close() {
    levels_.pop_back();
    return true;
  }
  std::string path() const {
    std::vector<std::string> keys;
    for (const Level& level : levels_) {
      if (!level.seen.empty()) keys.push_back(level.key);
    }
    return join(keys, ".");
  }

  std::size_t keys_max_;
  std::vector<Level> levels_;
};

}  // namespace

void check_json(std::string_view text, std::size_t keys_max) {
  if (trim(text).empty()) throw Error("expected JSON, and there is nothing");
  // The parser takes a NUL for the end, and would ignore whatever follows.
  if (text.find('\0') != std::string_view::npos) throw Error("the text holds a NUL byte");
  Checker checker(keys_max);
  Json::sax_parse(text, &checker, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
}

Json parse_json(std::string_view text) {
  check_json(text, kJsonKeysMax);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

std::string json_string(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string describe_json(const Json& value) {
  if (value.is_object()) return "an object";
  if (value.is_array()) return "a list";
  return printable(value.dump(-1, ' ', false, Json::error_handler_t::replace), 80);
}

}  // namespace tickd
