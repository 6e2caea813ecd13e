#include "providers/local/image.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/machine_layout.h"
#include "base/process.h"
#include "providers/local/id_map.h"
#include "providers/local/prerequisites.h"

namespace hostler::local {
namespace {

constexpr const char* kHowToMake = "`scripts/make-image FOLDER`, run as yourself, makes an image that fits.";

[[noreturn]] void refuse(const fs::path& image, const std::string& fault, const std::string& hint = kHowToMake) {
  throw Error(ErrorKind::kInvalid, fmt::format("local.image: {} {}", printable(image.string()), fault), hint);
}

// Empty unless it is a plain file.
Fd open_inside(const fs::path& image, const std::string& path, uint64_t flags) {
  const Fd root = open_file(image, O_PATH | O_DIRECTORY);
  open_how how{.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
  Fd file;
  // A mount anywhere on the host interrupts the lookup.
  do {
    file = Fd(static_cast<int>(syscall(SYS_openat2, root.get(), path.c_str(), &how, sizeof(how))));
  } while (!file && errno == EAGAIN);
  struct stat facts{};
  return file && fstat(file.get(), &facts) == 0 && S_ISREG(facts.st_mode) ? std::move(file) : Fd();
}

std::string processor_of(const Fd& program) {
  constexpr size_t kAt = offsetof(Elf64_Ehdr, e_machine);
  const std::string head = read_all(program.get(), sizeof(Elf64_Ehdr));
  return head.size() >= sizeof(Elf64_Ehdr) && head.starts_with(ELFMAG) ? head.substr(kAt, sizeof(Elf64_Half)) : "";
}

}  // namespace

bool image_has_program(const fs::path& image, const std::string& program) {
  return std::ranges::any_of(split(kSystemPath, ':'), [&](const std::string& folder) {
    return static_cast<bool>(open_inside(image, folder + "/" + program, O_PATH));
  });
}

void require_root_folder(const fs::path& image, uid_t root_id) {
  std::error_code failure;
  if (!fs::is_directory(image, failure))
    refuse(image, failure ? "cannot be used: " + failure.message() : "is not a folder");
  if (access(image.c_str(), X_OK) != 0) refuse(image, "is closed to you");
  const Fd shell = open_inside(image, "bin/sh", O_RDONLY | O_NONBLOCK);
  if (!shell) refuse(image, "is not a system's root folder: it has no bin/sh");
  for (const char* file : {"etc/passwd", "etc/group"}) {
    // The holder reads them by their plain paths.
    if (fs::is_symlink(image / "etc") || !fs::is_regular_file(fs::symlink_status(image / file)))
      refuse(image, fmt::format("is not a system's root folder: it has no file {}", file));
  }
  if (processor_of(shell) != processor_of(open_file("/proc/self/exe", O_RDONLY)))
    refuse(image, "has programs for another kind of processor than this machine's");
  struct stat facts{};
  checked(fstat(shell.get(), &facts), "look at the image");
  if (facts.st_uid != root_id) {
    refuse(image, fmt::format("has the wrong owners: its files belong to the id {}, and root on your clusters is {}",
                              facts.st_uid, root_id));
  }
}

void require_root_folder(const fs::path& image) {
  require_root_folder(image, caller_id_map(CallerMapping::kNone).users.front().outside);
}

Survey survey_image(const resolved::Cluster& cluster, bool is_new) {
  const fs::path image = cluster.image();
  if (image.empty() || !is_new) return {};
  require_root_folder(image);
  const auto has_program = [&](const std::string& program) { return image_has_program(image, program); };
  if (const Lack lack = lack_of(machine_needs(has_program, runs_ansible(cluster)), has_program); lack) {
    const bool bare = !has_program("slurmctld") && !has_program("slurmd");
    refuse(image, (bare ? "has no Slurm: it lacks " : "lacks ") + join(lack.programs, ", "),
           bare ? "Make the image without --bare: scripts/make-image FOLDER"
                : fmt::format("Make the image with: scripts/make-image --package {} FOLDER", join(lack.packages, ",")));
  }
  if (!cluster.prefer_slurm_auth() || has_program("sackd")) return {};
  return {
      .notes = {"the cluster uses MUNGE: Slurm's own authentication needs 23.11 with sackd, which the image lacks"}};
}

std::string system_entries(std::string_view text) {
  std::string kept;
  for (const std::string& line : split_nonempty(text, '\n')) {
    const Strings fields = split(line, ':');
    const int64_t id = fields.size() > 2 ? parse_int(fields[2]).value_or(-1) : -1;
    const bool taken =
        (id >= layout::kSlurmUid && id <= layout::kSshdUid) || (id >= layout::kOwnerUid && id <= layout::kLastUserUid);
    if (!taken) kept += line + "\n";
  }
  return kept;
}

}  // namespace hostler::local
