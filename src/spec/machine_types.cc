#include "spec/machine_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "spec/catalogue.h"
#include "spec/names.h"

namespace hostler {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(ErrorKind::kInvalid, message); }

struct CustomFamily {
  std::string_view name;
  bool (*allows_cpus)(int64_t);
  std::string_view cpu_rule;
  double least_gib_per_cpu;
  double most_gib_per_cpu;
  // The most memory with "-ext"; 0 where there is no such type.
  int extended_gib;
};

constexpr std::array<CustomFamily, 5> kCustomFamilies{{
    {"n1", [](int64_t n) { return n == 1 || (n % 2 == 0 && n <= 96); }, "1 vCPU, or an even number up to 96", 0.9, 6.5,
     624},
    {"n2", [](int64_t n) { return n % (n <= 32 ? 2 : 4) == 0 && n <= 128; },
     "an even number of vCPUs up to 32, or a multiple of 4 up to 128", 0.5, 8, 864},
    {"n2d", [](int64_t n) { return n == 2 || n == 4 || n == 8 || (n % 16 == 0 && n <= 96); },
     "2, 4 or 8 vCPUs, or a multiple of 16 up to 96", 0.5, 8, 768},
    {"e2", [](int64_t n) { return n % 2 == 0 && n <= 32; }, "an even number of vCPUs up to 32", 0.5, 8, 0},
    {"g2", [](int64_t n) { return (n % 4 == 0 && n <= 16) || n == 24 || n == 32 || n == 48 || n == 96; },
     "4, 8, 12, 16, 24, 32, 48 or 96 vCPUs", 3, 8, 0},
}};

// The parts are FAMILY, "custom", VCPUS, MIB and perhaps "ext".
resolved::Shape custom_shape(const Strings& parts) {
  const auto* family = std::ranges::find(kCustomFamilies, parts[0], &CustomFamily::name);
  if (family == kCustomFamilies.end()) refuse("only the families n1, n2, n2d, e2 and g2 have custom machine types");
  const bool extended = parts.size() == 5 && parts[4] == "ext";
  const bool complete = parts.size() == 4 || extended;
  const int64_t cpus = complete ? parse_int(parts[2]).value_or(0) : 0;
  const int64_t mib = complete ? parse_int(parts[3]).value_or(0) : 0;
  if (cpus <= 0 || mib <= 0) refuse("a custom machine type is FAMILY-custom-VCPUS-MIB, such as n2-custom-8-16384");
  if (!family->allows_cpus(cpus)) refuse(fmt::format("a custom {} machine has {}", family->name, family->cpu_rule));
  if (extended && family->extended_gib == 0) refuse(fmt::format("{} has no extended memory (-ext)", family->name));

  constexpr int kStepMib = 256;
  const auto total_mib = [&](double gib_per_cpu) {
    return static_cast<int>(gib_per_cpu * 1024 * static_cast<double>(cpus));
  };
  const int least = (total_mib(family->least_gib_per_cpu) + kStepMib - 1) / kStepMib * kStepMib;
  const int most = extended ? family->extended_gib * 1024 : total_mib(family->most_gib_per_cpu);
  if (mib < least || mib > most || mib % kStepMib != 0) {
    refuse(fmt::format("a custom {} machine with {} has {} to {} MiB of memory, in steps of {}{}", family->name,
                       counted(cpus, "vCPU"), least, most, kStepMib,
                       mib > most && !extended && family->extended_gib > 0 ? "; add -ext for more" : ""));
  }
  return family_shape(family->name, static_cast<int>(cpus), static_cast<int>(mib));
}

struct CatalogueIndex {
  CatalogueIndex() {
    for (const MachineType& type : machine_catalogue()) {
      shapes.emplace(type.name(), &type.shape);
      if (!sizes.contains(type.series)) series.push_back(type.series);
      Strings& known = sizes[type.series];
      if (!type.size.empty()) known.push_back(type.size);
    }
  }

  std::map<std::string, const resolved::Shape*> shapes;
  std::map<std::string, Strings> sizes;
  Strings series;
};

// The likely spelling, or else the real choices that are nearest.
std::string advice(const CatalogueIndex& index, const Strings& parts) {
  const std::string written = parts.size() > 1 ? parts[0] + "-" + parts[1] : parts[0];
  if (const auto series = closest(written, index.series)) {
    const Strings& sizes = index.sizes.at(*series);
    if (sizes.empty()) return fmt::format("did you mean \"{}\"?", *series);
    if (parts.size() > 2) {
      const std::string name = *series + "-" + join(Strings(parts.begin() + 2, parts.end()), "-");
      if (index.shapes.contains(name)) return fmt::format("did you mean \"{}\"?", name);
    }
    return fmt::format("{} comes in the sizes {}", *series, join(sizes, ", "));
  }
  Strings kin;
  Strings families;
  for (const auto& [series, sizes] : index.sizes) {
    const std::string family = series.substr(0, series.find('-'));
    if (family == parts[0]) kin.push_back(series);
    if (families.empty() || families.back() != family) families.push_back(family);
  }
  if (!kin.empty()) return fmt::format("the {} family has {}", parts[0], join(kin, ", "));
  return fmt::format("a type looks like n2-standard-8, and the families are {}", join(families, ", "));
}

// Compute Engine's "nvidia-tesla-p100" and "nvidia-h100-mega-80gb" are Slurm's "p100" and "h100".
std::string short_gpu_name(const std::string& type) {
  if (!type.starts_with("nvidia-")) return type;
  Strings words = split(type, '-');
  std::erase_if(words, [](const std::string& word) {
    return word == "nvidia" || word == "tesla" || word == "mega" || word.ends_with("gb");
  });
  return join(words, "-");
}

}  // namespace

std::string bare_machine_type(std::string_view machine_type) {
  constexpr std::string_view kCollection = "/machinetypes/";
  const std::string name = lower(machine_type);
  const size_t found = name.rfind(kCollection);
  return found == std::string::npos ? name : name.substr(found + kCollection.size());
}

resolved::Shape shape_of(std::string_view machine_type) {
  static const CatalogueIndex index;
  const std::string name = bare_machine_type(machine_type);
  if (const auto found = index.shapes.find(name); found != index.shapes.end()) return *found->second;
  if (name == kHostType) {
    resolved::Shape unmeasured;
    unmeasured.set_discovered(true);
    return unmeasured;
  }

  Strings parts = split(name.substr(0, kLongestLabel), '-');
  if (parts.empty()) parts.emplace_back();
  if (parts[0] == "custom") parts.insert(parts.begin(), "n1");
  if (parts.size() > 1 && parts[1] == "custom" && name.size() <= kLongestLabel) return custom_shape(parts);
  refuse(fmt::format("there is no machine type {}; {}", quote(machine_type), advice(index, parts)));
}

void require_catalogued(const resolved::Shape& shape) {
  if (shape.discovered())
    refuse("does not go with the machine type host, which has this machine's own CPUs, memory and GPUs");
}

resolved::Shape with_gpus(resolved::Shape shape, std::string_view gpus) {
  constexpr int kMostGpus = 16;
  require_catalogued(shape);
  const size_t colon = gpus.find(':');
  const std::string type = short_gpu_name(lower(trim(gpus.substr(0, colon))));
  const bool has_count = colon != std::string_view::npos;
  const std::optional<int64_t> count = has_count ? parse_int(trim(gpus.substr(colon + 1))) : 1;
  if (!count || !is_word(type, "-_") || parse_int(type) || type.size() > kLongestLabel) {
    refuse(fmt::format("{} is not TYPE:COUNT, such as \"v100:2\"; a type has letters, digits, - and _", quote(gpus)));
  }
  if (*count < 1 || *count > kMostGpus) refuse(fmt::format("a machine takes 1 to {} GPUs, not {}", kMostGpus, *count));
  if (shape.gpu_count() == 0) {
    shape.set_gpu_type(type);
    shape.set_gpu_count(static_cast<int>(*count));
  } else if (type != shape.gpu_type() || (has_count && *count != shape.gpu_count())) {
    refuse(fmt::format("the machine type has its own GPUs, {}:{}; remove gpus, or choose a type without any",
                       shape.gpu_type(), shape.gpu_count()));
  }
  return shape;
}

}  // namespace hostler
