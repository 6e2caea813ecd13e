#include "providers/local/base_image.h"

#include <fmt/core.h>

#include <array>

#include "base/machine_layout.h"
#include "base/process.h"
#include "providers/local/image.h"
#include "providers/local/network.h"

namespace hostler::local {
namespace {

// Links into /usr on most systems.
constexpr std::array kLegacyFolders{"bin", "sbin", "lib", "lib32", "lib64", "libx32"};

constexpr std::array kCopiedFromEtc{"alternatives",   "bash.bashrc",     "debian_version", "inputrc",   "ld.so.cache",
                                    "ld.so.conf",     "ld.so.conf.d",    "libibverbs.d",   "localtime", "login.defs",
                                    "manpath.config", "mime.types",      "nanorc",         "openmpi",   "os-release",
                                    "perl",           "protocols",       "services",       "shells",    "skel",
                                    "ssl/certs",      "ssl/openssl.cnf", "terminfo",       "timezone",  "vim"};
constexpr std::array kCopiedByPrefix{"python3", "java-"};

constexpr const char* kProfile = R"(export PATH
if [ -n "${PS1-}" ] && [ -n "${BASH-}" ] && [ -r /etc/bash.bashrc ]; then . /etc/bash.bashrc; fi
for script in /etc/profile.d/*.sh; do
  if [ -r "$script" ]; then . "$script"; fi
done
unset script
)";

void copy_from_etc(const fs::path& name, const fs::path& etc) {
  fs::create_directories((etc / name).parent_path());
  // A host has only some of these, and may keep others from us.
  std::error_code ignored;
  fs::copy("/etc" / name, etc / name, fs::copy_options::recursive | fs::copy_options::copy_symlinks, ignored);
}

void build_etc(const fs::path& etc) {
  for (const char* name : kCopiedFromEtc) copy_from_etc(name, etc);
  for (const auto& entry : fs::directory_iterator("/etc")) {
    const std::string name = entry.path().filename();
    for (const char* prefix : kCopiedByPrefix) {
      if (name.starts_with(prefix)) copy_from_etc(name, etc);
    }
  }
  write_file(etc / "passwd",
             "root:x:0:0:root:/root:/bin/bash\nnobody:x:65534:65534:nobody:/nonexistent:/usr/sbin/nologin\n");
  write_file(etc / "group", "root:x:0:\ntty:x:5:\nnogroup:x:65534:\n");
  write_file(etc / "shadow", "root:*:::::::\nnobody:*:::::::\n", {.mode = 0600});
  write_file(etc / "profile", fmt::format("PATH={}\n{}", kSystemPath, kProfile));
  write_file(etc / "environment", "");
  write_file(etc / "pam.d/other",
             "auth sufficient pam_rootok.so\nauth required pam_unix.so\naccount required pam_unix.so\n"
             "session required pam_permit.so\n");
  write_file(
      etc / "sudoers",
      fmt::format("Defaults secure_path=\"{}\"\nDefaults !fqdn\nroot ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n",
                  kSystemPath),
      {.mode = 0440});
  fs::create_symlink("/proc/self/mounts", etc / "mtab");
}

void build_common(const fs::path& root, bool internet) {
  for (const char* folder : {"dev", "etc/pam.d", "etc/profile.d", "etc/sudoers.d", "home", "mnt", "proc", "run", "srv",
                             "sys", "usr", "var/cache", "var/lib", "var/log", "var/spool"}) {
    fs::create_directories(root / folder);
  }
  make_folder(root / "tmp", 01777);
  make_folder(root / "var/tmp", 01777);
  make_folder(root / "root", 0700);
  make_folder(root / fs::path(layout::kPrivate).relative_path(), 0700);
  fs::create_symlink(fs::path(layout::kProgramFolder) / "hostler", root / fs::path(layout::kProgram).relative_path());
  fs::create_symlink("/run", root / "var/run");
  write_file(root / "etc/nsswitch.conf",
             fmt::format("passwd: files\ngroup: files\nshadow: files\nhosts: files{}\n", internet ? " dns" : ""));
  write_file(root / "etc/hosts", "127.0.0.1 localhost\n");
  write_file(root / "etc/resolv.conf", internet ? fmt::format("nameserver {}\n", kNameServer) : "");
}

}  // namespace

Strings system_folders() {
  Strings folders{"/usr"};
  for (const char* name : kLegacyFolders) {
    const fs::path path = fs::path("/") / name;
    if (fs::is_directory(fs::symlink_status(path))) folders.push_back(path);
  }
  return folders;
}

void build_base_image(const fs::path& root, bool internet) {
  build_common(root, internet);
  for (const char* name : kLegacyFolders) {
    const fs::path path = fs::path("/") / name;
    if (fs::is_symlink(path)) fs::copy_symlink(path, root / name);
  }
  build_etc(root / "etc");
}

void build_image_cover(const fs::path& root, const fs::path& image, bool internet) {
  build_common(root, internet);
  write_file(root / "etc/group", system_entries(read_file(image / "etc/group")));
  const std::string accounts = system_entries(read_file(image / "etc/passwd"));
  write_file(root / "etc/passwd", accounts);
  std::string shadow;
  for (const std::string& line : split_nonempty(accounts, '\n')) shadow += split(line, ':').front() + ":*:::::::\n";
  write_file(root / "etc/shadow", shadow, {.mode = 0600});
}

}  // namespace hostler::local
