#pragma once

// What a spec gets for what it leaves out.
namespace hostler {

inline constexpr const char* kLocalProvider = "local";
inline constexpr const char* kDefaultZone = "us-central1-a";
inline constexpr const char* kDefaultControllerType = "n2-standard-4";
inline constexpr const char* kDefaultLoginType = "n2-standard-2";
inline constexpr const char* kDefaultReservedType = "n2-standard-2";
inline constexpr const char* kDefaultPartition = "main";
inline constexpr const char* kHomePath = "/home";
inline constexpr int kDefaultSuspendSeconds = 300;
inline constexpr int kNeverSuspendSeconds = 3650 * 86400;
inline constexpr int kDefaultScriptSeconds = 300;

}  // namespace hostler
