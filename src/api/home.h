#pragma once

#include "base/files.h"

namespace hostler::api {

// The director's state folder.
struct Home {
  // $HOSTLER_HOME, or else hostler in $XDG_STATE_HOME.
  static Home from_environment();
  // The folder is its owner's alone: that is all that guards the socket and the clusters' folders.
  void create() const;

  fs::path socket() const { return path / "director.sock"; }
  fs::path pid_file() const { return path / "director.pid"; }
  fs::path lock_file() const { return path / "director.lock"; }
  fs::path log() const { return path / "director.log"; }
  fs::path database() const { return path / "director.db"; }
  fs::path console_port() const { return path / "console.port"; }
  fs::path ssh_key() const { return path / "ssh/id_ed25519"; }

  fs::path path;
};

}  // namespace hostler::api
