#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace hostler {

namespace fs = std::filesystem;

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void close();

 private:
  int fd_ = -1;
};

struct Pipe {
  Pipe();
  Fd read_end;
  Fd write_end;
};

Fd open_file(const fs::path& path, int flags, mode_t mode = 0644);
// Reads to the end, or until it has `limit` bytes.
std::string read_all(int fd, size_t limit = SIZE_MAX);
void write_all(int fd, std::string_view data);

std::string read_file(const fs::path& path, size_t limit = SIZE_MAX);
std::optional<std::string> read_file_if_present(const fs::path& path);
// The last lines, made printable. Empty if there is no such file.
std::string tail_file(const fs::path& path, size_t lines);

struct FileOptions {
  mode_t mode = 0644;
  // Used as the group too.
  std::optional<uid_t> owner;
  // On the disk before the call returns.
  bool durable = false;
};

// Readers see the old content or the new, never a part.
void write_file(const fs::path& path, std::string_view content, const FileOptions& options = {});
// Makes missing parents too. The folder gets this mode and owner whether or not it was there.
void make_folder(const fs::path& path, mode_t mode, std::optional<uid_t> owner = {});

// A lock that ends with its process, and whose holder others can find.
std::optional<Fd> try_lock(const fs::path& path);
bool try_lock(int fd);
std::optional<pid_t> lock_holder(const fs::path& path);

// A new folder that is removed with its content.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace hostler
