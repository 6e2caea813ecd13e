#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/blueprint/setting.h"
#include "formats/cluster_file.h"
#include "formats/source_map.h"

namespace hostler::blueprint {

struct AccountOptions {
  std::string provider;
  bool ignore_unsupported = false;
  bool verbose = false;
};

AccountOptions account_options(const Overrides& overrides);

// What became of each setting of a file: applied, without effect, or unsupported. It also gathers the file's faults.
class Account {
 public:
  Account(SourceMap sources, AccountOptions options) : sources_(std::move(sources)), options_(std::move(options)) {}
  // Its settings point back at it.
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;
  Account(Account&&) = delete;
  Account& operator=(Account&&) = delete;
  ~Account() = default;

  struct Opening {
    // The module whose input it is, if any.
    std::string owner;
    // Empty for a mapping whose keys are the settings.
    std::string name;
    // For a setting whose value has no position.
    Place place;
    Value value;
    Setting::Source source = Setting::Source::kNone;
    // Needs no mark.
    bool exempt = false;
  };
  Setting open(Opening opening);

  void refuse(const Place& place, const std::string& message, const std::string& owner = "");
  // The fault is in a value that the module was given, and not in the lack of one.
  void blame(const std::string& owner) { blamed_.insert(owner); }
  bool is_blamed(const std::string& owner) const { return blamed_.contains(owner); }
  void unsupported(const Place& place, const std::string& why);
  // For what goes only because something unsupported does. It is no fault of its own.
  void leave_out(const Place& place, const std::string& why);
  void without_effect(const Place& place, const std::string& why);
  // For a module that is accounted for as a whole.
  void excuse(const std::string& owner) { excused_.insert(owner); }
  void note(const std::string& text);

  void use_variable(const std::string& name) { used_variables_.insert(name); }
  const std::set<std::string>& used_variables() const { return used_variables_; }
  void add_part(const std::string& group, const std::string& model_path) { parts_[group].push_back(model_path); }
  const std::map<std::string, Strings>& parts() const { return parts_; }

  // The first fault of each module. What is unsupported is not among them.
  const std::map<std::string, std::string>& refusals() const { return refusals_; }
  // Guessing at spellings is slow, and nobody reads more than the first guesses.
  bool wants_advice() const;
  SourceMap& sources() { return sources_; }
  const AccountOptions& options() const { return options_; }

  // Once all readers are done: reports what none of them looked at.
  void settle();
  Strings notes() const;
  // Whether a note is the one that counts the settings without effect.
  static bool is_summary(const std::string& note);

 private:
  struct Line {
    Place place;
    std::string why;
  };

  bool is_new(const Place& place, const std::string& message);
  bool settle(const Setting::State& state);
  void settle_strays_within(const Setting::State& state);
  void settle_stray(const Setting::State& parent, const std::string& key);
  void add_lines(Strings& notes, const std::string& lead, std::vector<Line> lines) const;

  SourceMap sources_;
  AccountOptions options_;
  std::vector<std::shared_ptr<Setting::State>> roots_;
  std::set<std::string> said_;
  std::set<std::string> excused_;
  std::set<std::string> blamed_;
  std::set<std::string> used_variables_;
  std::map<std::string, Strings> parts_;
  std::map<std::string, std::string> refusals_;
  std::map<std::string, Strings> applied_;
  std::vector<Line> idle_;
  std::vector<Line> left_out_;
  Strings notes_;
};

Place place_of(const Origin& origin, std::string field);

}  // namespace hostler::blueprint
