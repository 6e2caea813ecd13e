#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

// The reference architectures: a kind of machine, bought in one way, with its storage.
namespace hostler::gcloud {

inline constexpr const char* kQuickstart = "quickstart";
inline constexpr const char* kTemplateLoginType = "n2-standard-16";
inline constexpr const char* kTemplateFlexDuration = "7d";

struct Template {
  std::string name;
  // Such as "A3 Ultra".
  std::string title;
  std::string machine_type;
  int nodes = 0;
  int lustre_gib = 0;
  int lustre_throughput = 0;
  // 0 for none.
  int filestore_gib = 0;
  resolved::ProvisioningModel purchase = resolved::RESERVATION_BOUND;
  // gcloud has it too, and expands it itself.
  bool in_gcloud = false;
};

const std::vector<Template>& templates();
// Thrown as kInvalid, with the reason, if there is none.
const Template& template_named(std::string_view name);
// Thrown likewise if the template's machines are not sold that way.
void require_purchase(const Template& chosen, resolved::ProvisioningModel purchase);
// "reservation", "Flex-start" or "Spot".
std::string_view purchase_name(resolved::ProvisioningModel purchase);

// A cluster file in the short form, with comments.
std::string template_file(const Template& chosen, const std::string& project, const std::string& location);

// gcloud sends a reservation's name alone. Where the rest of a new cluster shows which template it expanded, this
// states the reserved machines' type.
void recognise_template(model::Cluster& spec);

}  // namespace hostler::gcloud
