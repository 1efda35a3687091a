#include "protocol/codec/migrate.hpp"

#include <cstring>

#include "protocol/codec/field_error.hpp"
#include "protocol/codec/numbers.hpp"
#include "protocol/codec/object.hpp"
#include "protocol/text/text.hpp"

namespace tickd {
namespace {

const Field* find_part(const Type& type, std::string_view name) {
  const auto part =
      std::find_if(type.fields.begin(), type.fields.end(), [&](const Field& field) { return field.name == name; });
  return part != type.fields.end() ? &*part : nullptr;
}

/// Steps, ranges and audiences do not touch the exact form, so they do not count.
bool same_parts(const Type& a, const Type& b) {
  return a.kind == b.kind && a.bound == b.bound &&
         std::equal(a.fields.begin(), a.fields.end(), b.fields.begin(), b.fields.end(),
                    [&](const Field& x, const Field& y) {
                      return x.name == y.name && (!is_composite(a.kind) || same_parts(*x.type, *y.type));
                    });
}

}  // namespace

void Migrator::load(const Type& stored, Reader& in, const Type& current, void* object) {
  in_field(stored.name, [&] { load_value(stored, in, current, object); });
}

bool Migrator::loads_by_name(const Type& stored, const Type& current) {
  if (stored.kind != current.kind) return false;
  return !is_composite(stored.kind) || std::all_of(stored.fields.begin(), stored.fields.end(), [&](const Field& field) {
    const Field* twin = find_part(current, field.name);
    return twin == nullptr || converter_for(*field.type, *twin->type) != nullptr ||
           loads_by_name(*field.type, *twin->type);
  });
}

const Version* Migrator::converter_for(const Type& stored, const Type& current) {
  if (current.upgrades == nullptr) return nullptr;
  if (const auto known = converters_.find({&stored, &current}); known != converters_.end()) return known->second;
  const auto first_that = [&](const auto& fits) -> const Version* {
    for (const Version& version : current.upgrades()) {
      if (version.upgrade != nullptr && fits(*version.type)) return &version;
    }
    return nullptr;
  };
  // An exact match comes first: by name, a renamed field would pass for one removed and one added.
  const Version* chosen = nullptr;
  if (!same_parts(stored, current)) {
    chosen = first_that([&](const Type& old) { return same_parts(stored, old); });
    if (chosen == nullptr && !loads_by_name(stored, current))
      chosen = first_that([&](const Type& old) { return loads_by_name(stored, old); });
  }
  return converters_[{&stored, &current}] = chosen;
}

void Migrator::load_value(const Type& stored, Reader& in, const Type& current, void* object) {
  if (const Version* converter = converter_for(stored, current)) {
    Object old(converter->type);
    load_value(stored, in, *converter->type, old.data());
    return converter->upgrade(old.data(), object);
  }
  if (stored.kind != current.kind) {
    throw Error("it was stored as " + std::string(name_of(stored.kind)) + " and is now " +
                std::string(name_of(current.kind)) + "; declare the old struct in `Older`, with an `upgrade`");
  }
  if (stored.kind > Kind::id) return load_parts(stored, in, current, object);
  decode({&current, Audience::server}, in, object);
  if (stored.kind == Kind::id) detail::as<Id>(object) = map_id_(detail::as<Id>(object));
}

void Migrator::load_parts(const Type& stored, Reader& in, const Type& current, void* object) {
  if (stored.kind == Kind::structure) {
    for (const Field& field : stored.fields) {
      const Field* twin = find_part(current, field.name);
      in_field(field.name, [&] {
        if (twin == nullptr) return decode({field.type, Audience::server}, in, nullptr);
        load_value(*field.type, in, *twin->type, advance(object, twin->offset));
      });
    }
    return;
  }
  const std::size_t count = take_count(stored, in);
  if (stored.kind == Kind::enumeration || stored.kind == Kind::variant) {
    const Field& held = stored.fields[count];
    const Field* twin = find_part(current, held.name);
    if (twin == nullptr) throw Error("it holds " + quote(held.name) + ", which is gone");
    void* inside = current.reset(object, static_cast<std::size_t>(twin - current.fields.data()));
    if (stored.kind == Kind::variant) in_field(held.name, [&] { load_value(*held.type, in, *twin->type, inside); });
    return;
  }
  if (stored.kind != Kind::optional && count > current.bound) {
    throw Error("it has a length of " + std::to_string(count) + ", and the limit is now " +
                std::to_string(current.bound));
  }
  void* items = current.reset(object, count);
  if (stored.kind == Kind::string) return static_cast<void>(in.take(count).copy(static_cast<char*>(items), count));
  const Type& item = *current.fields[0].type;
  for (std::size_t i = 0; i < count; ++i)
    in_item(i, [&] { load_value(*stored.fields[0].type, in, item, advance(items, i * item.size)); });
}

}  // namespace tickd
