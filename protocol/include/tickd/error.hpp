#pragma once

#include <stdexcept>

namespace tickd {

/// Bad outside data, or a misuse of the API. The text names the cause and is fit to show to a person.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace tickd
