#pragma once

#include <string>

#include "formats/blueprint/value.h"
#include "formats/document.h"

namespace hostler::blueprint {

// With the type that YAML gives it.
Value scalar_value(const Node& node);
// A node in which text is only text. A key that is given twice is thrown as kInvalid.
Value plain_value(const Node& node, const Origin& origin);

// On another line of the same file. All of a flag's value is at the flag.
Origin on_line(const Origin& origin, int line);

}  // namespace hostler::blueprint
