#include "formats/deployment_manager/reader.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "formats/blueprint/yaml_values.h"
#include "formats/deployment_manager/conversion.h"
#include "spec/defaults.h"

namespace hostler {
namespace deployment_manager {
namespace {

using blueprint::Account;
using blueprint::List;
using blueprint::Object;
using blueprint::Value;

bool is_placeholder(const Value& value) {
  return value.is(Value::Type::kString) && trim(value.text()).starts_with('<') && trim(value.text()).ends_with('>');
}

// `key` is the one that the value stands under.
Value without_placeholders(const Value& value, const std::string& key, Account& account) {
  const auto ignore = [&](const Value& placeholder, const std::string& name, const std::string& what) {
    account.note("warning: " +
                 account.sources().locate(
                     blueprint::place_of(placeholder.origin(), blueprint::shown(name)),
                     fmt::format("{} is a placeholder, so {} is ignored", quote(placeholder.text()), what)));
    return Value();
  };
  if (is_placeholder(value)) return ignore(value, key, "it");
  if (value.is(Value::Type::kList)) {
    List items;
    for (const Value& item : value.items()) items.push_back(without_placeholders(item, key, account));
    return Value(std::move(items)).at(value.origin());
  }
  if (!value.is(Value::Type::kObject)) return value;
  Object fields;
  for (const auto& [name, field] : value.fields()) {
    // Without these there is no server to mount or to connect to.
    if ((name == "server_ip" || name == "remote_mount") && is_placeholder(field))
      return ignore(field, name, "its entry of " + blueprint::shown(key));
    fields[name] = without_placeholders(field, name, account);
  }
  return Value(std::move(fields)).at(value.origin());
}

// What OS Login calls the owner of an address.
std::string login_of(const std::string& user) {
  constexpr size_t kLongestLogin = 32;
  if (user.find('@') == std::string::npos) return user;
  std::string login = lower(user).substr(0, kLongestLogin);
  std::ranges::replace_if(login, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return login;
}

void read_users(Conversion& file) {
  std::set<std::string> logins;
  Strings renamed;
  const Setting account = file["default_account"];
  const std::string account_name = account.text("default");
  for (const Setting& item : file["default_users"].items()) {
    for (const std::string& word : split_nonempty(replace_all(item.text(), " ", ","), ',')) {
      const std::string login = login_of(word);
      if (!logins.insert(login).second) continue;
      item.fills(fmt::format("users[{}]", file.cluster.users_size()));
      model::User& user = *file.cluster.add_users();
      user.set_name(login);
      user.add_accounts(account_name);
      if (login != word) renamed.push_back(blueprint::shown(login));
    }
  }
  if (!renamed.empty())
    file.account.note("addresses in default_users become logins as with OS Login: " + join(renamed, ", "));
  if (logins.empty()) {
    account.without_effect("there are no default_users to put in it");
  } else if (lower(account_name) != "root") {
    account.fills("accounting");
    file.cluster.mutable_accounting()->add_accounts()->set_name(account_name);
  }
}

void read_software(Conversion& file) {
  if (const Setting version = file["slurm_version"]) {
    file.account.note(fmt::format("Slurm {} is replaced by the release that hostler finds on the machines",
                                  blueprint::shown(version.text())));
  }
  file["slurm_version"].without_effect("hostler builds no Slurm");
  file["ompi_version"].without_effect("hostler builds no Open MPI");
  file["libjwt_version"].without_effect("hostler builds no libjwt");
  for (const char* key : {"munge_key", "jwt_key"}) file[key].without_effect("hostler makes each cluster's keys itself");
  for (const char* key : {"machine_type", "disk_type", "disk_size_gb", "labels"}) {
    file[std::string("compute_image_") + key].without_effect("no machine is needed to build an image");
  }
  file["cloudsql"].unsupported("hostler keeps the job history on the controller, and in no other database");
}

model::Cluster convert(const Setting& resource, const Setting& properties, Account& account) {
  Conversion file{properties, account};
  const Setting name = file["cluster_name"] ? file["cluster_name"] : resource["name"];
  if (!name) file["cluster_name"].refuse("is required");
  file.cluster.set_name(name.fills("name").text());
  file["name"].without_effect("cluster_name names the cluster");
  file.cluster.set_zone(file.in_cloud(file["zone"], "local machines are in no zone").fills("zone").text());
  read_network(file);
  read_controller_and_login(file);
  read_partitions(file, read_storage(file));
  read_users(file);
  read_software(file);
  if (!file.old_images.empty()) {
    account.note("these images have an old Slurm on CentOS, and are replaced by the provider's own: " +
                 join(file.old_images, ", "));
  }
  return std::move(file.cluster);
}

// The first resource that is a Slurm cluster. Any other is unsupported.
std::optional<Setting> find_cluster(const Setting& resources) {
  std::optional<Setting> found;
  for (const Setting& resource : resources.items()) {
    const std::string type = resource["type"].text();
    if (!found && (type.empty() || lower(type).find("slurm") != std::string::npos)) {
      found = resource;
    } else {
      resource.unsupported(
          fmt::format("hostler makes one Slurm cluster of a file, and no other resource, such as {}", quote(type)));
    }
  }
  return found;
}

}  // namespace

Setting Conversion::either(const std::string& key, const std::string& other) const {
  if (!properties[key]) return properties[other];
  if (properties[other]) properties[other].refuse(fmt::format("cannot be given together with {}; keep one", key));
  return properties[key];
}

Setting Conversion::in_cloud(const Setting& setting, const std::string& why) const {
  return account.options().provider == kLocalProvider ? setting.without_effect(why) : setting;
}

std::string as_id(const std::string& text, const std::string& fallback) {
  std::string words = lower(text);
  std::ranges::replace_if(words, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  const std::string id = join(split_nonempty(words, '-'), "-");
  if (id.empty()) return fallback;
  return absl::ascii_isalpha(id.front()) ? id : fallback + "-" + id;
}

}  // namespace deployment_manager

ClusterFile read_deployment_manager_file(const Node& root, const std::string& label, const Overrides& overrides,
                                         SourceMap& sources) {
  using blueprint::Setting;
  blueprint::Account account(sources, blueprint::account_options(overrides));
  const blueprint::Origin origin{std::make_shared<const std::string>(label), root.line};
  const blueprint::Value whole =
      deployment_manager::without_placeholders(blueprint::plain_value(root, origin), "", account);
  const Setting top =
      account.open({.place = {.line = root.line}, .value = whole, .source = Setting::Source::kSettings});
  // They are the template and its scripts, whose work hostler does.
  top["imports"].value();
  top["outputs"].without_effect("hostler prints no outputs; `hostler describe` shows what was made");

  ClusterFile file;
  if (const std::optional<Setting> resource = deployment_manager::find_cluster(top["resources"])) {
    (*resource)["name"].value();
    const Setting properties = (*resource)["properties"];
    // Opened anew, so that messages call its keys by their own names.
    const Setting own = account.open({.place = {.line = properties.place().line},
                                      .value = properties.value(),
                                      .source = Setting::Source::kSettings});
    if (!properties.peek().is(blueprint::Value::Type::kObject)) {
      properties.refuse("must be a mapping of the cluster's settings");
    } else {
      file.spec = deployment_manager::convert(*resource, own, account);
    }
  } else {
    top["resources"].refuse("needs an entry of type slurm.jinja or schedmd-slurm-gcp.jinja");
  }
  if (!file.spec.name().empty()) account.settle();
  // The model's own faults are reported with the others, unless a value could not be read.
  sources = account.sources();
  if (!account.refusals().empty()) sources.throw_if_faulty();
  file.notes = account.notes();
  return file;
}

}  // namespace hostler
