#pragma once

#include <string>

#include "proto/api.pb.h"

// How an update that waits for a maintenance window is told of.
namespace hostler::director {

// "waits for the maintenance window at TIME"
std::string window_wait_text(const google::protobuf::Timestamp& until);

// The note of an operation whose update the steward holds back.
std::string window_note(const google::protobuf::Timestamp& until);
bool is_window_note(const std::string& note);
bool waits_for_window(const api::Operation& operation);

}  // namespace hostler::director
