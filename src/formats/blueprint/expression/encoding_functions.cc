#include <fmt/core.h>
#include <google/protobuf/stubs/strutil.h>
#include <openssl/evp.h>

#include <array>

#include "base/user.h"
#include "formats/blueprint/expression/functions.h"
#include "formats/blueprint/local_files.h"
#include "formats/blueprint/yaml_values.h"
#include "formats/tree_builder.h"

namespace hostler::blueprint {
namespace {

using Type = Value::Type;

// As Terraform writes it, which keeps the characters of HTML out.
void append_quoted(const std::string& text, std::string& json) {
  constexpr std::string_view kSpecial = "\"\\\n\r\t";
  constexpr std::string_view kLetters = "\"\\nrt";
  json += '"';
  for (const char c : text) {
    if (const size_t found = kSpecial.find(c); found != std::string_view::npos) {
      json += {'\\', kLetters[found]};
    } else if (static_cast<unsigned char>(c) < ' ' || c == '<' || c == '>' || c == '&') {
      json += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      json += c;
    }
  }
  json += '"';
}

void append_json(const Value& value, std::string& json) {
  check_size(json.size());
  if (value.is(Type::kList)) {
    json += '[';
    for (const Value& item : value.items()) {
      if (json.back() != '[') json += ',';
      append_json(item, json);
    }
    json += ']';
  } else if (value.is(Type::kObject)) {
    json += '{';
    for (const auto& [key, field] : value.fields()) {
      if (json.back() != '{') json += ',';
      append_quoted(key, json);
      append_json(field, json += ':');
    }
    json += '}';
  } else if (value.is(Type::kString)) {
    append_quoted(value.text(), json);
  } else {
    json += value.is(Type::kNumber) ? Value(value.number()).text() : describe(value);
  }
}

bool has_parts(const Value& value) { return value.parts() > 1; }

// The first line continues the one that `yaml` ends in.
void append_yaml(const Value& value, const std::string& margin, std::string& yaml) {
  if (!has_parts(value)) {
    append_json(value, yaml);
    yaml += '\n';
    return;
  }
  const auto start_line = [&] {
    if (yaml.ends_with('\n')) yaml += margin;
  };
  if (value.is(Type::kList)) {
    for (const Value& item : value.items()) {
      start_line();
      append_yaml(item, margin + "  ", yaml += "- ");
    }
    return;
  }
  for (const auto& [key, field] : value.fields()) {
    start_line();
    append_quoted(key, yaml);
    yaml += has_parts(field) ? ":\n" : ": ";
    append_yaml(field, field.is(Type::kList) ? margin : margin + "  ", yaml);
  }
}

Value yamlencode(const Call& call) {
  std::string yaml;
  append_yaml(call[0], "", yaml);
  return Value::deferred(yaml, call[0].awaits());
}

Value decode(const Call& call, void (*parse)(std::string_view, TreeBuilder&)) {
  // Parsing is slow next to the other steps.
  call.context.budget.spend(call.text(0).size());
  TreeBuilder builder("its text");
  parse(call.text(0), builder);
  return builder.root() ? plain_value(*builder.root(), {}) : Value();
}

Value checked_text(std::string text, const std::string& what) {
  if (clean_prefix(text) < text.size()) fail(what + " is not UTF-8 text");
  return text;
}

Value encoded(const std::string& bytes) {
  std::string text;
  google::protobuf::Base64Escape(bytes, &text);
  return text;
}

Value base64decode(const Call& call) {
  std::string bytes;
  if (!google::protobuf::Base64Unescape(call.text(0), &bytes)) fail(describe(call[0]) + " is not base64");
  return checked_text(bytes, "the result");
}

Value digest(const Call& call, const EVP_MD* kind) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> bytes{};
  unsigned size = 0;
  if (EVP_Digest(call.text(0).data(), call.text(0).size(), bytes.data(), &size, kind, nullptr) != 1)
    fail("OpenSSL refuses it");
  std::string hex;
  for (unsigned i = 0; i < size; ++i) hex += fmt::format("{:02x}", bytes[i]);
  return hex;
}

fs::path located(const Call& call) {
  constexpr size_t kStepsToFindAFile = 100;
  call.context.budget.spend(kStepsToFindAFile);
  if (call.context.folder.empty()) fail(kNoLocalFiles);
  return (call.context.folder / call.text(0)).lexically_normal();
}

std::string content(const Call& call) {
  const Value bytes = read_local_file(located(call));
  call.context.budget.spend_on(bytes);
  return bytes.text();
}

Value file(const Call& call) { return checked_text(content(call), describe(call[0])); }

Value fileexists(const Call& call) {
  std::error_code ignored;
  return fs::is_regular_file(located(call), ignored);
}

// hostler reads the files where they are, so nothing is copied.
Value ghpc_stage(const Call& call) {
  const fs::path path = located(call);
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    fail(fmt::format("there is no {}; the path is taken from the blueprint's folder", printable(path.string())));
  return path.string();
}

Value templatefile(const Call& call) {
  if (call.context.in_template) fail("a template cannot call it");
  Strings names;
  for (const auto& [name, value] : call[1].fields()) names.push_back(name);
  Context inner = call.context;
  inner.in_template = true;
  const Value text = file(call);
  call.context.budget.spend(text.bytes() / 4);
  try {
    return evaluate_with(parse_template(text.text(), names), inner, call[1].fields());
  } catch (const ExpressionError& error) {
    fail(fmt::format("{}:{}: {}", printable(call.text(0)), error.line() + 1, error.what()));
  }
}

Value base_name(const Call& call) {
  const std::string& path = call.text(0);
  const std::string name = path.substr(0, path.find_last_not_of('/') + 1);
  if (name.empty()) return path.empty() ? "." : "/";
  return name.substr(name.rfind('/') + 1);
}

Value folder_name(const Call& call) {
  const std::string& path = call.text(0);
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return path.substr(0, std::max<size_t>(1, path.find_last_not_of('/', slash) + 1));
}

Value pathexpand(const Call& call) {
  const std::optional<std::string> home = environment("HOME");
  const std::string& path = call.text(0);
  if (path != "~" && !path.starts_with("~/")) return path;
  if (call.context.folder.empty()) fail(kNoLocalFiles);
  return home ? *home + path.substr(1) : path;
}

}  // namespace

std::string to_json_text(const Value& value) {
  std::string json;
  append_json(value, json);
  return json;
}

Functions encoding_functions() {
  return {
      {"abspath", 1, 1, [](const Call& call) -> Value { return located(call).string(); }},
      {"base64decode", 1, 1, base64decode},
      {"base64encode", 1, 1, [](const Call& call) { return encoded(call.text(0)); }},
      {"basename", 1, 1, base_name},
      {"dirname", 1, 1, folder_name},
      {"file", 1, 1, file},
      {"filebase64", 1, 1, [](const Call& call) { return encoded(content(call)); }},
      {"fileexists", 1, 1, fileexists},
      {"ghpc_stage", 1, 1, ghpc_stage},
      {"jsondecode", 1, 1, [](const Call& call) { return decode(call, parse_json_events); }},
      {"jsonencode", 1, 1, [](const Call& call) { return Value::deferred(to_json_text(call[0]), call[0].awaits()); }},
      {"md5", 1, 1, [](const Call& call) { return digest(call, EVP_md5()); }},
      {"nonsensitive", 1, 1, [](const Call& call) { return call[0]; }},
      {"pathexpand", 1, 1, pathexpand},
      {"sensitive", 1, 1, [](const Call& call) { return call[0]; }},
      {"sha1", 1, 1, [](const Call& call) { return digest(call, EVP_sha1()); }},
      {"sha256", 1, 1, [](const Call& call) { return digest(call, EVP_sha256()); }},
      {"sha512", 1, 1, [](const Call& call) { return digest(call, EVP_sha512()); }},
      {"templatefile", 2, 2, templatefile},
      {"yamldecode", 1, 1, [](const Call& call) { return decode(call, parse_yaml_events); }},
      {"yamlencode", 1, 1, yamlencode},
  };
}

}  // namespace hostler::blueprint
