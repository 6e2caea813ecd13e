#include "hardware/gpu_health.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"

namespace hostler::nvidia {
namespace {

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// `sections` are the headings above the line, outermost first.
void take_field(const Strings& sections, std::string_view key, std::string_view value, GpuHealth& gpu) {
  const auto is_under = [&](const Strings& path) { return sections == path; };
  const auto number = parse_int(value.substr(0, value.find(' ')));
  // Drivers before 450 have a heading for double-bit errors, with a total below it.
  const bool uncorrected = (is_under({"ECC Errors", "Volatile"}) && contains(key, "Uncorrectable")) ||
                           (is_under({"ECC Errors", "Volatile", "Double Bit"}) && key == "Total");
  if (uncorrected && number) {
    constexpr int64_t kMostCounted = 1'000'000'000;
    gpu.uncorrected_errors = gpu.uncorrected_errors.value_or(0) + std::clamp<int64_t>(*number, 0, kMostCounted);
  } else if (is_under({"Remapped Rows"}) && key == "Remapping Failure Occurred" && value != "N/A") {
    gpu.remapping_failed = value == "Yes";
  } else if (is_under({"Utilization"}) && lower(key) == "gpu" && number) {
    gpu.use_percent = std::clamp<int64_t>(*number, 0, 100);
  }
}

struct LinkedGpu {
  std::string label;
  std::string product;
  int active = 0;
};

bool may_lack_a_bridge(const std::string& product) {
  return std::ranges::any_of(std::array{"pcie", "nvl", "rtx", "quadro", "titan", " a30", " a40"},
                             [&](const char* word) { return contains(lower(product), word); });
}

// From NVIDIA's catalogue of Xid errors: those that ask for a reset or a repair.
std::string_view xid_meaning(int64_t code) {
  static const std::map<int64_t, std::string_view> meanings{
      {48, "a double-bit ECC error"},      {62, "a micro-controller has halted"},
      {64, "a row could not be remapped"}, {74, "an NVLink error"},
      {79, "it has fallen off the bus"},   {95, "an uncontained ECC error"},
      {119, "its GSP does not answer"},    {120, "a GSP error"},
      {140, "an unrecovered ECC error"},   {143, "it could not be initialised"}};
  const auto found = meanings.find(code);
  return found == meanings.end() ? "" : found->second;
}

}  // namespace

std::vector<GpuHealth> read_health(std::string_view details) {
  constexpr size_t kIndent = 4;
  constexpr size_t kDeepest = 8;
  std::vector<GpuHealth> gpus;
  Strings sections;
  for (const std::string& line : split(printable(details), '\n')) {
    const std::string_view text = trim(line);
    // "GPU 00000000:83:00.0"
    if (line.starts_with("GPU ") && !contains(text.substr(4), " ")) gpus.push_back({std::string(text.substr(4))});
    const size_t depth = line.find_first_not_of(' ') / kIndent;
    if (gpus.empty() || text.empty() || depth == 0 || depth > kDeepest) continue;
    sections.resize(depth - 1);
    if (const size_t colon = text.find(" : "); colon != std::string_view::npos) {
      take_field(sections, trim(text.substr(0, colon)), trim(text.substr(colon + 3)), gpus.back());
    } else {
      sections.emplace_back(text);
    }
  }
  return gpus;
}

std::string nvlink_fault(std::string_view status) {
  std::vector<LinkedGpu> gpus;
  std::map<std::string, int> most_by_product;
  for (const std::string& line : split(printable(status), '\n')) {
    // "GPU 3: NVIDIA H100 80GB HBM3 (UUID: ...)", then "Link 0: 26.562 GB/s" or "Link 0: <inactive>".
    if (const size_t colon = line.find(':'); line.starts_with("GPU ") && colon != std::string::npos) {
      gpus.push_back({line.substr(0, colon), line.substr(colon, line.find("(UUID", colon) - colon)});
    } else if (!gpus.empty() && trim(line).starts_with("Link ") && contains(line, "B/s")) {
      int& most = most_by_product[gpus.back().product];
      most = std::max(most, ++gpus.back().active);
    }
  }
  for (const LinkedGpu& gpu : gpus) {
    const int most = most_by_product[gpu.product];
    if (gpu.active == most || (gpu.active == 0 && may_lack_a_bridge(gpu.product))) continue;
    return fmt::format("{} has {} of {} links up", gpu.label, gpu.active, most);
  }
  return {};
}

std::string xid_fault(std::string_view kernel_log, int64_t after_microseconds) {
  constexpr std::string_view kMark = ";NVRM: Xid (";
  // "4,812,5021337,-;NVRM: Xid (PCI:0000:dc:00): 79, pid=1818, GPU has fallen off the bus."
  for (const std::string& record : split(kernel_log, '\n')) {
    const size_t mark = record.find(';');
    if (mark == std::string::npos || record.compare(mark, kMark.size(), kMark) != 0) continue;
    const Strings header = split(record.substr(0, mark), ',');
    const std::string_view rest = std::string_view(record).substr(mark + kMark.size());
    const size_t close = rest.find("): ");
    if (header.size() < 3 || close == std::string_view::npos) continue;
    if (parse_int(header[2]).value_or(0) <= after_microseconds) continue;
    const int64_t code = parse_int(rest.substr(close + 3, rest.find(',', close) - close - 3)).value_or(0);
    if (xid_meaning(code).empty()) continue;
    return fmt::format("the GPU at {} had Xid {}: {}", printable(rest.substr(0, close)), code, xid_meaning(code));
  }
  return {};
}

std::string dcgm_fault(std::string_view table) {
  Strings failed;
  std::string test;
  for (const std::string& line : split(printable(table), '\n')) {
    // "| Page Retirement/Row Remap | Fail - GPU: 2 |". DCGM 4 goes on with "|  | GPU2: Fail |".
    const Strings cells = split(line, '|');
    if (cells.size() < 3) continue;
    if (!trim(cells[1]).empty()) test = trim(cells[1]);
    if (trim(cells[2]).starts_with("Fail")) failed.push_back(fmt::format("{} ({})", test, trim(cells[2])));
  }
  return join(failed, ", ");
}

}  // namespace hostler::nvidia
