#include "hardware/nvidia.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"

namespace hostler::nvidia {
namespace {

constexpr size_t kLongestName = 40;
constexpr int64_t kLargestNumber = 65535;

struct Instance {
  std::string index;
  std::string gpu_instance;
  std::string compute_instance;
};

// One GPU of `nvidia-smi -q`.
struct Card {
  std::string bus;
  std::string product;
  std::string minor;
  std::string uuid;
  bool mig = false;
  std::vector<Instance> instances;
};

struct Profile {
  std::string name;
  std::string uuid;
};

// By the GPU's UUID and the instance's index.
using Profiles = std::map<std::pair<std::string, std::string>, Profile>;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// The runs of letters and digits, in lower case.
Strings words_of(std::string_view text) {
  std::string plain = lower(text);
  std::ranges::replace_if(plain, [](char letter) { return !is_digit(letter) && (letter < 'a' || letter > 'z'); }, ' ');
  return split_nonempty(plain, ' ');
}

bool is_brand(std::string_view word) {
  return word == "nvidia" || word == "tesla" || word == "geforce" || word == "quadro" || word == "grid";
}

// What follows a model's name: its memory, its form and its market.
bool is_variant(std::string_view word) {
  constexpr std::array<std::string_view, 8> kVariants{"pcie", "generation", "blackwell", "laptop",
                                                      "gpu",  "with",       "server",    "workstation"};
  return (is_digit(word.front()) && word.ends_with("gb")) || std::ranges::count(kVariants, word) > 0;
}

void take_detail(Card& card, std::string_view section, std::string_view key, const std::string& value) {
  if (section == "MIG Mode" && key == "Current") card.mig = value == "Enabled";
  if (section != "MIG Device" || card.instances.empty()) return;
  if (key == "Index") card.instances.back().index = value;
  if (key == "GPU Instance ID") card.instances.back().gpu_instance = value;
  if (key == "Compute Instance ID") card.instances.back().compute_instance = value;
}

// The report is a tree, indented by four blanks a level.
std::vector<Card> read_cards(const Strings& lines) {
  std::vector<Card> cards;
  std::string section;
  std::optional<int64_t> attached;
  for (const std::string& line : lines) {
    const size_t depth = line.find_first_not_of(' ');
    const size_t colon = line.find(" : ");
    const std::string key(trim(line.substr(0, colon)));
    const std::string value(colon == std::string::npos ? "" : trim(std::string_view(line).substr(colon + 3)));
    if (depth == 0 && key == "Attached GPUs") attached = parse_int(value);
    if (depth == 0 && key.starts_with("GPU ") && value.empty()) cards.push_back({.bus = printable(key.substr(4))});
    if (cards.empty()) continue;
    Card& card = cards.back();
    if (depth == 8) take_detail(card, section, key, value);
    if (depth != 4) continue;
    section = key;
    if (key == "Product Name") card.product = value;
    if (key == "Minor Number") card.minor = value;
    if (key == "GPU UUID") card.uuid = value;
    if (key == "MIG Device") card.instances.emplace_back();
  }
  if (!attached) throw Error(ErrorKind::kFailed, "nvidia-smi -q does not say how many GPUs there are");
  if (*attached != std::ssize(cards)) {
    throw Error(ErrorKind::kFailed,
                fmt::format("nvidia-smi counts {} and describes {}", counted(*attached, "GPU"), cards.size()));
  }
  return cards;
}

// "GPU 0: NAME (UUID: GPU-...)", then for each of its instances "  MIG 1g.5gb  Device  0: (UUID: MIG-...)".
Profiles read_profiles(const Strings& lines) {
  constexpr std::string_view kUuid = "(UUID: ";
  Profiles profiles;
  std::string card;
  for (const std::string& line : lines) {
    const size_t start = line.rfind(kUuid);
    if (start == std::string::npos) continue;
    const std::string rest = line.substr(start + kUuid.size());
    const std::string uuid = printable(rest.substr(0, rest.find(')')));
    const Strings words = split_nonempty(line.substr(0, line.find(':')), ' ');
    if (line.starts_with("GPU ")) card = uuid;
    if (words.size() == 4 && words[0] == "MIG") profiles[{card, words[3]}] = {join(words_of(words[1]), "."), uuid};
  }
  return profiles;
}

int number_of(const std::string& text, const Card& card, std::string_view what) {
  const auto number = parse_int(text);
  if (number && *number >= 0 && *number <= kLargestNumber) return static_cast<int>(*number);
  throw Error(ErrorKind::kFailed, fmt::format("nvidia-smi gives no {} for the GPU at {}", what, card.bus));
}

// The devices that open a MIG instance to a process.
class Capabilities {
 public:
  explicit Capabilities(const Strings& lines) {
    for (const std::string& line : lines) {
      const Strings words = split_nonempty(line, ' ');
      if (words.size() == 2 && parse_int(words[1])) minors_[words[0]] = *parse_int(words[1]);
    }
  }

  Strings files(int minor, int gpu_instance, int compute_instance) const {
    // Where its table cannot be read, the driver's layout: after two of its own, 15 instances a GPU of 9 numbers each.
    const int usual = 3 + (((minor * 15) + gpu_instance) * 9);
    const std::string instance = fmt::format("gpu{}/gi{}", minor, gpu_instance);
    return {file(instance + "/access", usual),
            file(fmt::format("{}/ci{}/access", instance, compute_instance), usual + 1 + compute_instance)};
  }

 private:
  std::string file(const std::string& capability, int usual) const {
    if (!minors_.empty() && !minors_.contains(capability)) {
      throw Error(ErrorKind::kFailed, "the driver has no device for the MIG capability " + capability);
    }
    return fmt::format("/dev/nvidia-caps/nvidia-cap{}", minors_.empty() ? usual : minors_.at(capability));
  }

  std::map<std::string, int64_t> minors_;
};

}  // namespace

std::string short_type(std::string_view product) {
  Strings words = words_of(product);
  std::erase_if(words, is_brand);
  if (words.empty()) return "nvidia";
  // A name such as A100 says all. A family such as RTX needs the words after it.
  const bool whole = std::ranges::any_of(words.front(), is_digit);
  words.erase(whole ? words.begin() + 1 : std::find_if(words.begin() + 1, words.end(), is_variant), words.end());
  // Slurm would read a leading digit as the start of a count.
  if (is_digit(words.front().front())) words.insert(words.begin(), "nvidia");
  return join(words, "_").substr(0, kLongestName);
}

Inventory read_inventory(const Listings& listings) {
  std::map<int, Card> cards;
  for (const Card& card : read_cards(listings.details)) {
    if (cards.try_emplace(number_of(card.minor, card, "minor number"), card).second) continue;
    throw Error(ErrorKind::kFailed, "nvidia-smi gives two GPUs the minor number " + card.minor);
  }
  const Profiles profiles = read_profiles(listings.list);
  const Capabilities capabilities(listings.mig_minors);
  Inventory inventory;
  for (const auto& [minor, card] : cards) {
    resolved::Gpu whole;
    whole.set_type(short_type(card.product));
    whole.add_files(fmt::format("/dev/nvidia{}", minor));
    if (!card.mig) {
      inventory.gpus.push_back(whole);
      continue;
    }
    if (card.instances.empty()) {
      inventory.warnings.push_back(
          fmt::format("the {} at {} is left out: it is in MIG mode and has no instance", whole.type(), whole.files(0)));
    }
    for (const Instance& instance : card.instances) {
      const auto profile = profiles.find({card.uuid, instance.index});
      if (profile == profiles.end() || profile->second.name.empty() || profile->second.uuid.empty()) {
        throw Error(ErrorKind::kFailed, "nvidia-smi -L lacks a MIG instance of the GPU at " + card.bus);
      }
      resolved::Gpu& gpu = inventory.gpus.emplace_back(whole);
      gpu.set_type(whole.type() + "_" + profile->second.name.substr(0, kLongestName));
      gpu.set_uuid(profile->second.uuid);
      for (const std::string& file :
           capabilities.files(minor, number_of(instance.gpu_instance, card, "GPU instance"),
                              number_of(instance.compute_instance, card, "compute instance"))) {
        gpu.add_files(file);
      }
    }
  }
  return inventory;
}

}  // namespace hostler::nvidia
