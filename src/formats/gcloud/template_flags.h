#pragma once

#include "base/text.h"
#include "formats/gcloud/draft.h"
#include "formats/gcloud/flag_spec.h"
#include "formats/gcloud/templates.h"

namespace hostler::gcloud {

// Null if the flags name none.
const Template* chosen_template(const GivenFlags& flags);

// Gives the draft its compute resources, and `flags`, which are the draft's, every part of the template that they do
// not give themselves. Returns notes.
Strings apply_template(const Template& chosen, const ClusterRef& scope, GivenFlags& flags, Draft& draft);

}  // namespace hostler::gcloud
