#include "director/windows.h"

#include <algorithm>

#include "base/time.h"

namespace hostler::director {
namespace {

constexpr const char* kWaits = "waits for the maintenance window at ";

}  // namespace

std::string window_wait_text(const google::protobuf::Timestamp& until) { return kWaits + format_time(until.seconds()); }

std::string window_note(const google::protobuf::Timestamp& until) { return "the update " + window_wait_text(until); }

bool is_window_note(const std::string& note) { return note.starts_with(fmt::format("the update {}", kWaits)); }

bool waits_for_window(const api::Operation& operation) {
  return std::ranges::any_of(operation.notes(), is_window_note);
}

}  // namespace hostler::director
