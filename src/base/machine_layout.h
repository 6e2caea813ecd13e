#pragma once

#include <sys/types.h>

#include <cstdint>

// Where things are on every machine of a cluster, whichever provider made it.
namespace hostler::layout {

inline constexpr const char* kProgram = "/opt/hostler/hostler";
// In a sandbox that is a link into this folder, which all of the cluster's machines share.
inline constexpr const char* kProgramFolder = "/opt/hostler/program";
// An empty data folder of the host's MariaDB. It may be absent.
inline constexpr const char* kDatabaseTemplate = "/opt/hostler/program/database.tar";

// Root's alone. On the controller it keeps Slurm's user away from the steward and the provider.
inline constexpr const char* kPrivate = "/opt/hostler/private";
inline constexpr const char* kCredentials = "/opt/hostler/private/credentials";
inline constexpr const char* kStewardSocket = "/opt/hostler/private/link/steward.sock";
inline constexpr const char* kFleetSocket = "/opt/hostler/private/fleet/fleet.sock";
// Of a real machine: what it was installed with, and where the steward also listens, for the director's login.
inline constexpr const char* kSettings = "/opt/hostler/private/settings";
inline constexpr const char* kLinkSocket = "/run/hostler/link/steward.sock";

// Of a sandbox: its simulated physical host, which only the holder writes to.
inline constexpr const char* kSimulatedHost = "/opt/hostler/host";

// On the controller these two outlive a reboot.
inline constexpr const char* kState = "/var/lib/hostler";
inline constexpr const char* kLogs = "/var/log/hostler";

inline constexpr const char* kRun = "/run/hostler";
inline constexpr const char* kHookSocket = "/run/hostler/hooks.sock";

// The name in the certificate of every steward.
inline constexpr const char* kStewardName = "steward";
inline constexpr uint16_t kAgentHubPort = 6830;
inline constexpr uint16_t kSshPort = 22;

inline constexpr uid_t kSlurmUid = 401;
inline constexpr uid_t kMungeUid = 402;
inline constexpr uid_t kDatabaseUid = 403;
inline constexpr uid_t kSshdUid = 404;
inline constexpr uid_t kOwnerUid = 1000;
// A sandbox has 65,536 ids, and the last two are nobody's.
inline constexpr uid_t kLastUserUid = 65533;

}  // namespace hostler::layout
