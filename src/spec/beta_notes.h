#pragma once

#include "spec/checker.h"

// The part of notes_on() that is about the fields of Google's beta and alpha APIs.
namespace hostler {

// Adds the kinds of setting in the spec that only mean something in a cloud.
void add_beta_cloud_settings(const model::Cluster& spec, Ids& kinds);
void note_beta_fields(const model::Cluster& spec, Strings& notes);

}  // namespace hostler
