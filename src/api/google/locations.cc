#include "api/google/locations.h"

#include <set>

namespace hostler::api {
namespace {

constexpr std::string_view kRegions =
    "africa-south1 asia-east1 asia-east2 asia-northeast1 asia-northeast2 asia-northeast3 asia-south1 asia-south2 "
    "asia-southeast1 asia-southeast2 australia-southeast1 australia-southeast2 europe-central2 europe-north1 "
    "europe-north2 europe-southwest1 europe-west1 europe-west2 europe-west3 europe-west4 europe-west6 europe-west8 "
    "europe-west9 europe-west10 europe-west12 me-central1 me-central2 me-west1 northamerica-northeast1 "
    "northamerica-northeast2 northamerica-south1 southamerica-east1 southamerica-west1 us-central1 us-east1 us-east4 "
    "us-east5 us-south1 us-west1 us-west2 us-west3 us-west4";

}  // namespace

std::vector<google_api::Location> locations_of(const std::string& project, const director::Store& store) {
  const Strings known = split(kRegions, ' ');
  std::set<std::string> regions(known.begin(), known.end());
  for (const director::RecordPtr& record : store.find({project})) regions.insert(record->cluster.location());
  std::vector<google_api::Location> locations;
  for (const std::string& region : regions) {
    google_api::Location& location = locations.emplace_back();
    location.set_name(ClusterRef{project, region}.parent());
    location.set_location_id(region);
    location.set_display_name(region);
    (*location.mutable_labels())["cloud.googleapis.com/region"] = region;
  }
  return locations;
}

}  // namespace hostler::api
