#include "cli/moments.h"

#include <absl/time/time.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "formats/scalars.h"

namespace hostler::cli {

int64_t parse_moment(const std::string& text, int64_t now) {
  // The start of the year 10000, which RFC 3339 cannot write.
  constexpr int64_t kEndOfTime = 253'402'300'800;
  absl::Time time;
  int64_t moment = 0;
  if (absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) ||
      absl::ParseTime("%Y-%m-%d", text, absl::LocalTimeZone(), &time, nullptr)) {
    moment = absl::ToUnixSeconds(time);
  } else if (text.find_first_not_of("0123456789.dhms") == std::string::npos &&
             text.find_first_of("dhms") != std::string::npos) {
    moment = now - parse_duration(text).seconds();
  } else {
    throw Error(ErrorKind::kInvalid, quote(text) + " is not a time",
                "Write it like 2026-03-01, 2026-03-01T12:00:00Z, or 7d for seven days ago.");
  }
  return std::clamp<int64_t>(moment, 0, kEndOfTime - 1);
}

}  // namespace hostler::cli
