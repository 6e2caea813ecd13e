#pragma once

#include "base/text.h"

namespace hostler::director {

// Of the director's database, oldest first. A released one is never edited.
Strings migrations();

}  // namespace hostler::director
