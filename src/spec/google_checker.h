#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "proto/model.pb.h"
#include "spec/faults.h"

// What the parts of google_faults() share.
namespace hostler {

// One part of a spec: a resource, a node set, the login nodes. An empty value passes every check but `required`.
class GooglePart {
 public:
  // `subject` opens each message, as in: node set "gpu".
  GooglePart(Faults& faults, std::string_view location, std::string path, std::string subject)
      : faults_(faults), location_(location), path_(std::move(path)), subject_(std::move(subject)) {}

  GooglePart within(std::string_view field) const;

  void fault(std::string_view field, std::string_view message) const;
  void required(std::string_view field, bool present, std::string_view example) const;
  void id(std::string_view field, const std::string& id) const;
  void description(const std::string& text) const;
  void labels(const google::protobuf::Map<std::string, std::string>& labels) const;
  void zone(std::string_view field, std::string_view zone) const;
  void required_zone(const std::string& zone) const;
  // A form's words in capitals stand for any name. ZONE, REGION and LOCATION must lie in the cluster's region.
  void name(std::string_view field, const std::string& name, std::initializer_list<std::string_view> forms) const;

 private:
  void place(std::string_view field, std::string_view kind, std::string_view place) const;

  Faults& faults_;
  std::string_view location_;
  std::string path_;
  std::string subject_;
};

// Networks, storage and compute.
void check_google_resources(const model::Cluster& spec, std::string_view location, Faults& faults);

}  // namespace hostler
