#include "spec/cidr.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include "base/text.h"

namespace hostler {

std::optional<Cidr> Cidr::parse(std::string_view text) {
  const Strings parts = split(text, '/');
  in_addr address{};
  if (parts.size() != 2 || inet_pton(AF_INET, parts[0].c_str(), &address) != 1) return std::nullopt;
  const int64_t prefix = parse_int(parts[1]).value_or(-1);
  if (prefix < 0 || prefix > 32) return std::nullopt;
  Cidr range{0, static_cast<int>(prefix)};
  range.first = static_cast<uint32_t>(ntohl(address.s_addr) / range.size() * range.size());
  return range;
}

std::optional<Cidr> Cidr::part(int64_t new_bits, int64_t index) const {
  if (new_bits < 0 || new_bits > 32 - prefix || index < 0 || index >= int64_t{1} << new_bits) return std::nullopt;
  Cidr range{0, prefix + static_cast<int>(new_bits)};
  range.first = static_cast<uint32_t>(first + (range.size() * static_cast<uint64_t>(index)));
  return range;
}

std::string Cidr::text() const {
  return fmt::format("{}.{}.{}.{}/{}", first >> 24U, first >> 16U & 255U, first >> 8U & 255U, first & 255U, prefix);
}

bool is_address_range(std::string_view text) {
  const Strings parts = split(text, '/');
  if (parts.empty() || parts.size() > 2) return false;
  const bool version_six = parts[0].find(':') != std::string::npos;
  const int64_t prefix = parts.size() == 2 ? parse_int(parts[1]).value_or(-1) : 0;
  in6_addr address{};
  return inet_pton(version_six ? AF_INET6 : AF_INET, parts[0].c_str(), &address) == 1 && prefix >= 0 &&
         prefix <= (version_six ? 128 : 32);
}

}  // namespace hostler
