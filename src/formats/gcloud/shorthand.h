#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "formats/document.h"

// The values of gcloud's flags. Only a key's type tells `[a,b]` as a list from `[ -f x ]` as a script, so a value is
// read one level at a time: what is nested stays a scalar until its reader asks for more. Faults are thrown as
// kInvalid.
namespace hostler::gcloud {

NodePtr text_node(std::string text);

// Split at every comma or, after a leading ^DELIM^, at every DELIM. Brackets and quotes mean nothing.
Strings split_list(std::string_view text);

// From `k=v,k=v`, with or without brackets around it, from JSON, or from a file whose name ends in .json or .yaml.
// A key without a value is a fault, unless `bare_value` gives it one.
NodePtr as_mapping(const NodePtr& value, const char* bare_value = nullptr);
// One such mapping, or a list of them.
std::vector<NodePtr> as_mappings(const NodePtr& value);
// From `[a,b]`, `a,b` or JSON.
Strings as_texts(const NodePtr& value);

// By its ending, in any letter case.
bool names_document(std::string_view text);
// Whether the text has keys or names a file, where a plain name could stand as well.
bool is_structured(std::string_view text);
// A file that a flag names: UTF-8 text of at most 10 MB, without a byte order mark.
std::string read_named_file(const std::string& path);

}  // namespace hostler::gcloud
