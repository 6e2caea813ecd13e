#pragma once

#include <cstdint>

namespace hostler::layout {

inline constexpr uint16_t kControllerPort = 6817;
inline constexpr uint16_t kNodePort = 6818;
inline constexpr uint16_t kAccountingPort = 6819;

}  // namespace hostler::layout
