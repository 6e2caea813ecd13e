#include "formats/document.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "formats/binder.h"
#include "formats/print.h"
#include "proto/model.pb.h"
#include "proto/resolved.pb.h"

namespace hostler {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// Keys and scalars carry their lines after an @.
std::string outline(const Node& node) {
  Strings parts;
  for (const NodePtr& item : node.items) parts.push_back(outline(*item));
  for (const Entry& entry : node.entries)
    parts.push_back(fmt::format("{}@{}={}", entry.key, entry.line, outline(*entry.value)));
  if (node.kind == Node::Kind::kNull) return "null";
  if (node.kind == Node::Kind::kScalar) return fmt::format("{}@{}", node.text, node.line);
  return node.kind == Node::Kind::kList ? "[" + join(parts, " ") + "]" : "{" + join(parts, " ") + "}";
}

std::string outcome(std::string_view text) {
  try {
    return outline(*parse_document(text, "f"));
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kInvalid);
    return error.what();
  }
}

std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

TEST(Document, KeepsValuesAndLines) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a: 010\nb:\n  - x\n  - ~\nc:\n", "{a@1=010@1 b@2=[x@3 null] c@5=null}"},
      {"\xEF\xBB\xBF\n{\"a\": 1\n,\"b\":\n[1.50, true, null]}", "{a@2=1@2 b@3=[1.50@4 true@4 null]}"},
      {"// about\n{\"a\": \"\\ud83d\\ude00\"}", "{a@2=\U0001F600@2}"},
      {"{a: 1,}", "{a@1=1@1}"},
      {"a: |\r\n  x\r\nb: 1\rc: 2", "{a@1=x\n@1 b@3=1@3 c@4=2@4}"},
      {"---\na: 1\n---\n", "{a@2=1@2}"},
      {"a: &x {k: 1, l: 2}\nb: {<<: [*x, {l: 4, m: 5}], k: 3}",
       "{a@1={k@1=1@1 l@1=2@1} b@2={k@2=3@2 l@1=2@1 m@2=5@2}}"},
      {"'<<': <<", "{<<@1=<<@1}"},
  };
  for (const auto& [text, tree] : cases) EXPECT_EQ(outcome(text), tree);
}

TEST(Document, RefusesWithLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"# nothing\n", "f: the file is empty"},
      {"a: 1\nb: \xFF", "f:2: this line is not valid UTF-8"},
      {std::string("a: 1\n\nb\0", 8), "f:3: this line has a NUL"},
      {"a: \"\\0\"", "f:1: an escape here makes a NUL"},
      {"a: 1\nb: \"open\nc: 3\n", "f:2: not valid YAML: a quote"},
      {"a: [1,\n 2\nb: 3: 4", "f:3: not valid YAML: the bracket on line 1"},
      {"a:\n\tb: 1", "f:2: not valid YAML: this line is indented with a tab"},
      {"a:\u00A0x\nb: 1", "f:1: not valid YAML: a no-break space"},
      {"```yaml\na: 1", "f:1: not valid YAML: unknown token at \"```yaml\""},
      {",", "f:1: not valid YAML: stray"},
      {"a: 1\n---\nb: 2", "f:3: a second document"},
      {"a: &x [*x]", "f:1: this alias stands inside"},
      {"a: *x", "f:1: not valid YAML: the referenced anchor"},
      {"<<: 1", "f:1: << takes a mapping"},
      {"[a]: 1", "f:1: a key must be text"},
      {"{\"a\": 1,\n}", "f:2: not valid JSON: unexpected '}'"},
      {"{\"a\": 1}\n{}", "f:2: not valid JSON"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(outcome(text), StartsWith(message));
}

TEST(Document, HoldsToItsLimits) {
  const auto nested = [](size_t levels, const std::string& core) {
    return repeated("[", levels) + core + repeated("]", levels);
  };
  EXPECT_THAT(outcome(nested(100, "")), StartsWith("[["));
  EXPECT_THAT(outcome(nested(101, "")), HasSubstr("more than 100 levels"));
  EXPECT_THAT(outcome("- &x " + nested(60, "") + "\n- " + nested(60, "*x")), HasSubstr("more than 100 levels"));
  EXPECT_THAT(outcome(repeated("- a\n", kMostValues - 1)), StartsWith("[a@1"));
  EXPECT_THAT(outcome(repeated("- a\n", kMostValues)), HasSubstr("more than 100,000 values"));
  EXPECT_THAT(outcome(std::string(kLargestDocument + 1, ' ')), HasSubstr("larger than 10 MB"));
  EXPECT_THAT(outcome("- &x " + std::string(20'000, 'x') + repeated("\n- *x", 600)), HasSubstr("larger than 10 MB"));

  std::string doubling = "- &a0 x\n";
  for (int i = 1; i < 60; ++i) doubling += fmt::format("- &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(outcome(doubling), HasSubstr("more than 100,000 values"));

  // These are refused while the parser is still reading ahead, before the tree has anything to count.
  EXPECT_THAT(outcome(std::string(kLargestDocument, '[')), HasSubstr("too large"));
  EXPECT_THAT(outcome("[" + repeated("1,", kLargestDocument / 2 - 1)), HasSubstr("too large"));
  EXPECT_THAT(outcome("{\"a\":" + std::string(1'000'000, '[')), HasSubstr("more than 100 levels"));
}

rc::Gen<std::string> text_from(const Strings& pieces) {
  return rc::gen::map(rc::gen::container<Strings>(rc::gen::elementOf(pieces)),
                      [](const Strings& parts) { return join(parts, ""); });
}

TEST(Document, AnyTextGivesATreeOrARefusal) {
  const Strings pieces{"{", "}",   "[",   "]",  ",", ": ", "- ", "? ", "\n", "\n  ", " ",   "\t", "\"",      "'",  "a",
                       "1", "&a ", "*a ", "<<", "|", ">",  "#",  "!",  "%",  "---",  "...", "\\", "{\"a\":", "\r", "é"};
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 20; ++i) {
      RC_ASSERT(!outcome(*rc::gen::scale(0.2, text_from(pieces))).empty());
      RC_ASSERT(!outcome(*rc::gen::arbitrary<std::string>()).empty());
    }
  }));
}

model::Cluster read_back(const std::string& text) {
  SourceMap sources("f");
  model::Cluster spec;
  Binder(sources, [](const std::string&) { return Strings(); }).bind_message(*parse_document(text, "f"), spec, {});
  sources.throw_if_faulty();
  return spec;
}

TEST(Print, AnyTextReadsBack) {
  const Strings pieces{"a",  "echo", " ",      "\n",     "\n",     "\t",     "\r",   ": ",   " #",        "\"",
                       "'",  "\\",   "-",      "|",      "1",      "s",      "no",   "null", "---",       "...",
                       "<<", "é",    "\u0085", "\u00A0", "\u2028", "\uFEFF", "\x01", "\x7F", "\U0001F600"};
  EXPECT_TRUE(rc::check([&] {
    for (int i = 0; i < 20; ++i) {
      const auto text = rc::gen::scale(0.08, text_from(pieces));
      model::Cluster spec;
      spec.set_description(*text);
      (*spec.mutable_labels())[*rc::gen::element<std::string>("a", "null", "<<", "1", "x: y")] = *text;
      spec.mutable_orchestrator()->mutable_slurm()->add_prolog_bash_scripts(*text);
      spec.mutable_controller()->mutable_startup_script_timeout()->set_nanos(*rc::gen::inRange(0, 1'000'000'000));
      RC_ASSERT(to_json(read_back(print_yaml(spec))) == to_json(spec));
      RC_ASSERT(to_json(read_back(print_json(spec))) == to_json(spec));
      RC_ASSERT(same_message(from_json<model::Cluster>(print_json(spec)), spec));
    }
  }));
}

TEST(Print, WritesYamlForPeople) {
  const auto spec = from_json<model::Cluster>(R"({
      "local": {"internet": true}, "labels": {"b": "no", "a": "1.10"}, "name": "lab", "createTime": "2026-01-31T14:05:09Z",
      "orchestrator": {"slurm": {"loginNodes": {}, "prologBashScripts": ["a\n\n  b\n"],
                                 "nodeSets": [{"id": "x", "staticNodeCount": 2, "suspendTime": "10s"}]}}})");
  EXPECT_EQ(print_yaml(spec), R"(name: lab
labels:
  a: "1.10"
  b: "no"
createTime: "2026-01-31T14:05:09Z"
orchestrator:
  slurm:
    loginNodes: {}
    nodeSets:
      - id: x
        staticNodeCount: "2"
        suspendTime: 10s
    prologBashScripts:
      - |
        a

          b
local:
  internet: true
)");
}

TEST(Print, WritesIndentedJson) {
  EXPECT_EQ(print_json(resolved::Cluster()), "{}\n");
  EXPECT_EQ(
      print_json(from_json<resolved::MachineGroup>(R"({"staticCount": 2, "provisioningModel": 2, "mounts": [{}]})")),
      R"({
  "provisioningModel": "SPOT",
  "staticCount": 2,
  "mounts": [
    {}
  ]
}
)");
}

}  // namespace
}  // namespace hostler
