// Brings the descriptions from the public headers' `detail` into reach of the engine's own code.
#pragma once

#include <tickd/error.hpp>
#include <tickd/message.hpp>

namespace tickd {

using detail::Audience;
using detail::Field;
using detail::Kind;
using detail::Options;
using detail::Role;
using detail::Type;
using detail::type_of;
using detail::Version;

inline const void* advance(const void* object, std::size_t bytes) { return static_cast<const char*>(object) + bytes; }
inline void* advance(void* object, std::size_t bytes) { return static_cast<char*>(object) + bytes; }

}  // namespace tickd
