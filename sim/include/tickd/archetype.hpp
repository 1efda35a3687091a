#pragma once

#include <tickd/fields.hpp>

namespace tickd {

/// The name of one `Data` from the game's archetypes. An entity holds the name, and `tick.archetype(name)` gives
/// the one shared, immutable value. Clients see it as text.
template <class Data>
class Archetype : public String<30> {
 public:
  using String::String;
};

template <class Data>
struct detail::Describe<Archetype<Data>> {
  static constexpr Type type = sequence<Archetype<Data>>(Kind::string, {}, Archetype<Data>::capacity());
};

}  // namespace tickd
