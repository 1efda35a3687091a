#include "config/levels/markings.hpp"

#include "protocol/text/text.hpp"

namespace tickd {
namespace {

std::vector<std::string> words_in(std::string_view name) {
  const auto is_small = [](char letter) {
    return (letter >= 'a' && letter <= 'z') || static_cast<unsigned char>(letter) >= 0x80;
  };
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool capital = name[at] >= 'A' && name[at] <= 'Z';
    if (!is_small(name[at]) && (!capital || (at > 0 && is_small(name[at - 1])))) words.emplace_back();
    if (capital || is_small(name[at])) words.back() += lower_case(name.substr(at, 1));
  }
  return words;
}

}  // namespace

bool has_word(std::string_view name, const Words& words) {
  if (name.empty()) return false;
  const std::vector<std::string> parts = words_in(name);
  const auto has = [&](const std::string& word) { return std::find(parts.begin(), parts.end(), word) != parts.end(); };
  const bool denied = has("no") || has("non") || has("not");
  return std::any_of(words.begin(), words.end(), [&](std::string_view given) {
    const std::string word = lower_case(given);
    return word == lower_case(trim(name)) || (!denied && !word.empty() && (has(word) || has(word + 's')));
  });
}

std::optional<bool> marked_as_wall(std::string_view name, const TiledJson& properties, const LevelSettings& settings) {
  std::optional<bool> wall;
  for (auto property = properties.begin(); property != properties.end(); ++property) {
    const auto is_it = [key = lower_case(property.key())](std::string_view known) { return lower_case(known) == key; };
    if (std::none_of(settings.wall_properties.begin(), settings.wall_properties.end(), is_it)) continue;
    const std::optional<bool> truth = truth_of(*property);
    if (!truth) {
      throw Error("the property " + quote(property.key()) +
                  " is neither true nor false; if it does not mark walls, take it out of levels.wall_properties");
    }
    wall = wall.value_or(false) || *truth;
  }
  return wall || !has_word(name, settings.wall_names) ? wall : true;
}

}  // namespace tickd
