// Turns encoded bytes into JSON and back, so that anything with a schema can be read and written by hand.
//
// An enum is its name, an empty optional is null, and a variant is {"Alternative": value}.
#pragma once

#include <tickd/json.hpp>

#include "protocol/codec/codec.hpp"

namespace tickd {

Json decode_to_json(const Shape& shape, Reader& in);
/// A float with no more digits than its own precision needs.
Json float_to_json(Kind kind, double value);

/// Declared ranges are enforced for every audience. A field that is left out takes its C++ default, and is an
/// error in a type that came from a schema.
void encode_from_json(const Shape& shape, const Json& value, std::string& out);

/// Every field of an object, exactly.
Json object_to_json(const Type& type, const void* object);
/// Sets what `value` gives and keeps the rest. On an error the object is unchanged.
void assign_from_json(const Type& type, const Options& options, const Json& value, void* object);

}  // namespace tickd
