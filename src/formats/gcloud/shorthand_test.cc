#include "formats/gcloud/shorthand.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <map>

#include "base/error.h"

namespace hostler::gcloud {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::ThrowsMessage;
using Pairs = std::map<std::string, std::string>;

Pairs pairs_of(const NodePtr& mapping) {
  Pairs pairs;
  for (const Entry& entry : mapping->entries) pairs[entry.key] = entry.value->text;
  return pairs;
}

Pairs pairs_of(const std::string& text) { return pairs_of(as_mapping(text_node(text))); }

TEST(Shorthand, EverySpellingOfAMappingReadsAlike) {
  for (const char* text : {"a=1,b=x y", " a = 1 , b = x y ,", "{a=1,b=x y}", "[a=1,b=\"x y\"]", "^;;^a=1;;b=x y",
                           R"({"a": 1, "b": "x y"})", "{a: 1, b: x y}"}) {
    EXPECT_THAT(pairs_of(text), ElementsAre(Pair("a", "1"), Pair("b", "x y"))) << text;
  }
  EXPECT_THAT(pairs_of(""), IsEmpty());
  EXPECT_THAT(pairs_of("{}"), IsEmpty());
}

TEST(Shorthand, WhatIsNestedOrQuotedStaysWhole) {
  EXPECT_THAT(pairs_of(R"(a={b=[1,2],c=3},d=[ -f x ] && echo "p,q",e="r,]",f=x=y,g=5")"),
              ElementsAre(Pair("a", "{b=[1,2],c=3}"), Pair("d", R"([ -f x ] && echo "p,q")"), Pair("e", "r,]"),
                          Pair("f", "x=y"), Pair("g", "5\"")));
  EXPECT_THAT(pairs_of("^;^a=},[;b=2"), ElementsAre(Pair("a", "},["), Pair("b", "2")));
}

TEST(Shorthand, ListsOfMappings) {
  for (const char* text : {"[{id=a},{id=b}]", "{id=a},{id=b}", R"([{"id": "a"}, {"id": "b"}])"}) {
    const std::vector<NodePtr> items = as_mappings(text_node(text));
    ASSERT_EQ(items.size(), 2) << text;
    EXPECT_THAT(pairs_of(items[1]), ElementsAre(Pair("id", "b"))) << text;
  }
  EXPECT_EQ(as_mappings(text_node("[id=a,at=/x]")).size(), 1);
  EXPECT_THAT(as_mappings(text_node("[]")), IsEmpty());
}

TEST(Shorthand, ListsOfTexts) {
  for (const char* text : {"[a,b:c]", "a, b:c", R"(["a", "b:c"])"}) {
    EXPECT_THAT(as_texts(text_node(text)), ElementsAre("a", "b:c")) << text;
  }
  EXPECT_THAT(split_list("[a,b]"), ElementsAre("[a", "b]"));
  EXPECT_THAT(split_list("^--^a,b--c--"), ElementsAre("a,b", "c"));
  EXPECT_THAT(split_list(""), IsEmpty());
}

TEST(Shorthand, FaultsSayWhatToWrite) {
  const Pairs cases{{"a=1,b", "\"b\" is not KEY=VALUE"},
                    {"=1", "is not KEY=VALUE"},
                    {"a=[1", "lacks a closing ]"},
                    {"a=[1}", "has a stray }"},
                    {"^^a=1", "names no separator"},
                    {"[{\"a\": 1}]", "not a list"},
                    {"no-such-file.json", "no-such-file.json"}};
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { pairs_of(fault.first); }, ThrowsMessage<Error>(HasSubstr(fault.second))) << fault.first;
  }
}

TEST(Shorthand, DepthAndOpenQuotesTakeNoStackOrRescan) {
  constexpr size_t kSize = 1'000'000;
  const std::string deep = std::string(kSize, '[') + std::string(kSize, ']');
  EXPECT_EQ(pairs_of("a=" + deep).at("a").size(), 2 * kSize);
  EXPECT_EQ(pairs_of("a=\"" + replace_all(std::string(kSize, 'q'), "q", "\\\"")).size(), 1);
}

TEST(Shorthand, QuotedValuesComeBackAsWritten) {
  EXPECT_TRUE(rc::check([] {
    const auto key = rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::inRange('a', 'z')));
    const auto value = rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab ,=:[]{}^'")));
    const auto written = *rc::gen::container<Pairs>(key, value);
    Strings parts;
    for (const auto& [name, text] : written) parts.push_back(name + "=\"" + text + "\"");
    RC_ASSERT(pairs_of(join(parts, ",")) == written);
    RC_ASSERT(pairs_of(as_mappings(text_node("[{" + join(parts, ",") + "}]")).at(0)) == written);
  }));
}

TEST(Shorthand, AnyTextIsReadOrRefusedAsBadInput) {
  EXPECT_TRUE(rc::check([] {
    const NodePtr text = text_node(*rc::gen::container<std::string>(rc::gen::elementOf(std::string("a ,=:[]{}^\"\\"))));
    try {
      for (const NodePtr& item : as_mappings(text)) RC_ASSERT(item->kind == Node::Kind::kMapping);
      as_texts(text);
    } catch (const Error& error) {
      RC_ASSERT(error.kind() == ErrorKind::kInvalid);
    }
  }));
}

}  // namespace
}  // namespace hostler::gcloud
