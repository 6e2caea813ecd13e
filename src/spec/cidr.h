#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hostler {

// A range of IPv4 addresses, such as 10.0.0.0/24.
struct Cidr {
  uint32_t first = 0;
  int prefix = 0;

  // The host bits are dropped.
  static std::optional<Cidr> parse(std::string_view text);

  uint64_t size() const { return uint64_t{1} << (32 - prefix); }
  // The part with this index, of those whose prefix is longer by `new_bits`. Nothing if there is no such part.
  std::optional<Cidr> part(int64_t new_bits, int64_t index) const;
  std::string text() const;
};

// An IPv4 or IPv6 address, with or without a prefix length.
bool is_address_range(std::string_view text);

}  // namespace hostler
