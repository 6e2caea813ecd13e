#pragma once

#include <string>

#include "formats/blueprint/value.h"

namespace hostler::blueprint {

// What references stand for in the tests and in the fuzzer.
inline Value sample_reference(const std::string& module, const std::string& name) {
  static const Value kAll = Object{
      {"vars", Object{{"name", "lab"},
                      {"count", 3},
                      {"zones", List{"a", "b"}},
                      {"sets", List{Object{{"name", "cpu"}, {"size", 2}}, Object{{"name", "gpu"}, {"size", 4}}}}}},
      {"my-net", Object{{"name", "net"}}},
      {"fs", Object{{"ip", Value::deferred("${later}", "the address of fs")}}},
  };
  return kAll[module][name];
}

}  // namespace hostler::blueprint
