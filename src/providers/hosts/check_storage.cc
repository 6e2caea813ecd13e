#include <fmt/core.h>

#include <algorithm>

#include "providers/hosts/checks.h"
#include "spec/defaults.h"

namespace hostler::hosts {
namespace {

// One host's mount point for the storage.
struct Place {
  const Surveyed* host;
  std::string path;
  Folder folder;
};

std::vector<Place> places_of(const Inspection& inspection, const std::string& id) {
  std::vector<Place> places;
  for (const Surveyed& host : inspection.hosts) {
    for (const auto& [path, storage] : host.mounts) {
      if (storage == id)
        places.push_back({&host, path, host.facts.folders.contains(path) ? host.facts.folders.at(path) : Folder()});
    }
  }
  return places;
}

// Whether the place shows the controller's folder already.
bool shows(const Place& place, const Place& origin) {
  const std::string& source = place.folder.source;
  if (!origin.folder.source.empty()) return source == origin.folder.source;
  if (source.empty()) return !place.folder.identity.empty() && place.folder.identity == origin.folder.identity;
  const std::string server = source.substr(0, source.find(":/"));
  const bool from_controller = lower(server.substr(0, server.find('.'))) == lower(origin.host->name()) ||
                               std::ranges::any_of(origin.host->facts.addresses, [&](const std::string& own) {
                                 return own.starts_with(server + "/");
                               });
  return from_controller && source.substr(server.size() + 1) == origin.path;
}

bool mounted_before(const Place& place) { return place.host->earlier_mounts.contains(place.path); }

void tell_what_is_hidden(Inspection& inspection, const std::vector<Place>& places) {
  std::map<std::string, std::pair<Strings, std::set<std::string>>> by_path;
  for (const Place& place : places) {
    if (place.folder.entries.empty() || mounted_before(place)) continue;
    by_path[place.path].first.push_back(place.host->name());
    by_path[place.path].second.insert(place.folder.entries.begin(), place.folder.entries.end());
  }
  for (const auto& [path, hidden] : by_path) {
    inspection.told.warnings.push_back(
        fmt::format("{} on {} is not empty ({}). The shared {} is mounted over it, which hides those files until the "
                    "host leaves the cluster, and changes none.{}",
                    path, some_hosts(hidden.first), some_hosts({hidden.second.begin(), hidden.second.end()}), path,
                    path == kHomePath ? " The login that hostler uses keeps its SSH keys." : ""));
  }
}

const resolved::Storage* earlier_form(const Inspection& inspection, const std::string& id) {
  if (inspection.request.before == nullptr) return nullptr;
  const auto& list = inspection.request.before->storage();
  const auto found = std::ranges::find(list, id, &resolved::Storage::id);
  return found == list.end() ? nullptr : &*found;
}

void check_one(Inspection& inspection, resolved::Storage& storage) {
  std::vector<Place> places = places_of(inspection, storage.id());
  if (places.empty()) return;
  const bool is_share = storage.kind() == resolved::Storage::CONTROLLER_SHARE;
  const Place origin = places.front();
  if (is_share) places.erase(places.begin());
  std::vector<Place> lacking = places;
  std::erase_if(lacking, [&](const Place& place) {
    return is_share ? shows(place, origin) : place.folder.source == storage.source();
  });

  // Decided once, because hostler's own mounts would pass for the hosts' later.
  const resolved::Storage* earlier = earlier_form(inspection, storage.id());
  const bool comes_from_elsewhere = is_share && !origin.folder.source.empty();
  storage.set_already_shared(earlier != nullptr ? earlier->already_shared()
                                                : comes_from_elsewhere || (!places.empty() && lacking.empty()));
  if (!storage.already_shared()) return tell_what_is_hidden(inspection, lacking);
  if (earlier == nullptr && lacking.empty())
    inspection.told.notes.push_back(fmt::format("the hosts share {} already, so it is left as it is", origin.path));
  for (const Place& place : lacking) {
    if (mounted_before(place)) continue;
    inspection.faults.add(place.host->name(),
                          fmt::format("its {} is not the one that the cluster shares{}", place.path,
                                      origin.folder.source.empty() ? "" : ", " + origin.folder.source),
                          earlier == nullptr
                              ? "Mount it there, or name its server under storageResources with existingNfs."
                              : "Mount it there as on the other hosts.");
  }
}

}  // namespace

void check_storage(Inspection& inspection) {
  for (resolved::Storage& storage : *inspection.cluster.mutable_storage()) check_one(inspection, storage);
}

}  // namespace hostler::hosts
