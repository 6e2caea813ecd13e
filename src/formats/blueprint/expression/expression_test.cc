#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "formats/blueprint/expression/functions.h"
#include "formats/blueprint/expression/sample_context.h"

namespace hostler::blueprint {
namespace {

using testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

Value value_of(const std::string& text, const fs::path& folder = {}) {
  Budget budget;
  return evaluate(parse_string(text), {sample_reference, budget, folder});
}

// The value as JSON, or the fault.
std::string outcome(const std::string& text, const fs::path& folder = {}) {
  try {
    return to_json_text(value_of(text, folder));
  } catch (const ExpressionError& error) {
    return std::string("error: ") + error.what();
  }
}

void expect_values(const Cases& cases) {
  for (const auto& [expression, json] : cases) EXPECT_EQ(outcome("$(" + expression + ")"), json) << expression;
}

void expect_faults(const Cases& cases) {
  for (const auto& [text, fault] : cases) EXPECT_THAT(outcome(text), HasSubstr(fault)) << text.substr(0, 100);
}

std::string repeated(const std::string& text, size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST(Expression, TextAroundExpressions) {
  for (const auto& [text, json] : Cases{
           {"$(vars.count)", "3"},
           {" $(vars.count)", R"(" 3")"},
           {"$(vars.name)-$(vars.count)", R"("lab-3")"},
           {"$( vars.zones )", R"(["a","b"])"},
           {R"x(\$(date) ${HOME} a\b)x", R"x("$(date) ${HOME} a\\b")x"},
           {R"x(\\$(vars.name))x", R"("\\lab")"},
           {R"x(\\\$(vars.name))x", R"x("\\$(vars.name)")x"},
           {R"x($(")") and $(("(")))x", R"x(") and (")x"},
           {"((var.count + 1))", "4"},
           {"((module.my-net.name))", R"("net")"},
           {R"x(\((var.count)))x", R"x("((var.count))")x"},
           {"n=1\n((n=n+1))", R"x("n=1\n((n=n+1))")x"},
           {"", R"("")"},
       }) {
    EXPECT_EQ(outcome(text), json) << text;
  }
}

TEST(Expression, Grammar) {
  expect_values({
      {"my-net.name", R"("net")"},
      {R"(vars["name"])", R"("lab")"},
      {"vars.sets[1].size", "4"},
      {"vars.sets.0.name", R"("cpu")"},
      {"vars.sets[*].name", R"(["cpu","gpu"])"},
      {"vars.sets.*.name[0]", R"("cpu")"},
      {"vars.name[*]", R"(["lab"])"},
      {"null[*]", "[]"},
      {"vars.count - 1", "2"},
      {"1 + 2 * 3 - 8 / 2 % 3", "6"},
      {"10 - 3 - 2", "5"},
      {"-(1.5e1) + \"5\"", "-10"},
      {"7 / 2", "3.5"},
      {"1 < 2 == 2 >= 3", "false"},
      {"true || false && false", "true"},
      {R"(1 == "1")", "false"},
      {"[1, {a = 2}] == [1, {a = 2}]", "true"},
      {R"(vars.count > 5 ? "big" : vars.count > 2 ? "middle" : "small")", R"("middle")"},
      {"false ? vars.zones[9] : 1", "1"},
      {"false && vars.zones[9]", "false"},
      {R"({a = 1, "b c": null, (vars.name) = [] d = true,})", R"({"a":1,"b c":null,"d":true,"lab":[]})"},
      {R"("${vars.name}\t\"\u00e9$${x}%%{y}")", R"("lab\t\"é${x}%{y}")"},
      {R"("${vars.count}")", "3"},
      {R"("%{if vars.count > 1}many%{else}one%{endif}")", R"("many")"},
      {R"("%{for z in vars.zones ~}  ${z},%{endfor}")", R"("a,b,")"},
      {"[for set in vars.sets : set.size * 2 if set.size > 2]", "[8]"},
      {"{for i, z in vars.zones : z => i}", R"({"a":0,"b":1})"},
      {"{for n in [1, 2, 3] : n % 2 => n...}", R"({"0":[2],"1":[1,3]})"},
      {"[for x in [1] : [for x in [x + 1] : x]]", "[[2]]"},
      {"max([3, 9, 4]...) /* a comment */", "9"},
      {"try(vars.zones[9], vars.sets[0].colour, 7)", "7"},
      {"[can(vars.zones[0]), can(1 / 0)]", "[true,false]"},
  });
}

TEST(Expression, CollectionFunctions) {
  expect_values({
      {"[length(vars.zones), length({a = 1}), length(\"é\")]", "[2,1,1]"},
      {"concat([1], [], [[2]])", "[1,[2]]"},
      {"flatten([[1, [2]], 3])", "[1,2,3]"},
      {"merge({a = 1, b = 1}, null, {b = 2})", R"({"a":1,"b":2})"},
      {R"([lookup({a = 1}, "a", 0), lookup({}, "a", 0)])", "[1,0]"},
      {"[element([1, 2], 3), index([5, 6], 6), one([4]), one([])]", "[2,1,4,null]"},
      {"[keys({b = 1, a = 2}), values({b = 1, a = 2})]", R"([["a","b"],[2,1]])"},
      {R"([contains(vars.zones, "b"), alltrue([]), anytrue([false, "true"])])", "[true,true,true]"},
      {R"([coalesce(null, "", "x"), coalescelist([], [1]), compact(["", "a", null])])", R"(["x",[1],["a"]])"},
      {"[distinct([2, 1, 2]), toset([10, 9, 10]), reverse([1, 2]), sort([10, 9])]",
       R"([[2,1],[9,10],[2,1],["10","9"]])"},
      {"[setunion([2], [1, 2]), setintersection([1, 2], [2]), setsubtract([1, 2], [2])]", "[[1,2],[2],[1]]"},
      {"setproduct([1, 2], [3])", "[[1,3],[2,3]]"},
      {"[slice([1, 2, 3], 1, 3), chunklist([1, 2, 3], 2)]", "[[2,3],[[1,2],[3]]]"},
      {"[range(3), range(1, 8, 3), range(2, 0), range(0)]", "[[0,1,2],[1,4,7],[2,1],[]]"},
      {"zipmap(vars.zones, [1, 2])", R"({"a":1,"b":2})"},
      {R"([tostring(1), tonumber("2"), tobool("true"), tolist([]), tomap({})])", R"(["1",2,true,[],{}])"},
  });
}

TEST(Expression, TextFunctions) {
  expect_values({
      {R"([join("-", vars.zones), upper("aB"), lower("aB"), title("a b-c"), strrev("aé")])",
       R"(["a-b","AB","ab","A B-C","éa"])"},
      {R"([split(",", "a,,b"), split(",", "")])", R"([["a","","b"],[""]])"},
      {R"([substr("héllo", 1, 3), substr("hello", -2, -1), substr("a", 5, 1)])", R"(["éll","lo",""])"},
      {R"([trim("?a?!", "!?"), trimprefix("ab", "a"), trimsuffix("ab", "c"), trimspace(" a\n")])",
       R"(["a","b","ab","a"])"},
      {R"([chomp("a\r\n\n"), indent(2, "a\nb")])", R"(["a","a\n  b"])"},
      {R"([startswith("ab", "a"), endswith("ab", "a"), strcontains("abc", "b")])", "[true,false,true]"},
      {R"x([replace("a.b.c", ".", "-"), replace("us-east1-b", "/^(.*)-(?P<z>.)$/", "$z $1 $$")])x",
       R"(["a-b-c","b us-east1 $"])"},
      {R"([replace("ab", "", "-"), replace("baac", "/a*/", "X")])", R"(["-a-b-","XbXcX"])"},
      {R"x([regex("\\d+", "n2-8"), regex("(\\w+)-(x)?", "n2-8"), regex("(?P<f>n.)", "n2")])x",
       R"(["2",["n2",null],{"f":"n2"}])"},
      {R"(regexall("\\d", "n2-8"))", R"(["2","8"])"},
      {R"(format("%s-%03d %5.1f|%-3s|%q %x %t %v %%", "n", 7, -2.26, "a", "b", 255, true, [1]))",
       R"("n-007  -2.3|a  |\"b\" ff true [1] %")"},
      {R"(format("%[2]s%[1]s", "a", "b"))", R"("ba")"},
      {R"(formatlist("%s-%s", vars.name, vars.zones))", R"(["lab-a","lab-b"])"},
      {R"([basename("a/b.sh/"), dirname("/a/b"), dirname("/a"), dirname("a")])", R"(["b.sh","/a","/","."])"},
  });
}

TEST(Expression, NumberAndEncodingFunctions) {
  expect_values({
      {"[abs(-1), ceil(1.2), floor(-1.2), min(2, 1), pow(2, 10), log(4, 2), signum(-3), sum([1, 2])]",
       "[1,2,-2,1,1024,2,-1,3]"},
      {R"(parseint("-ff", 16))", "-255"},
      {R"(cidrsubnet("10.1.2.3/16", 4, 15))", R"("10.1.240.0/20")"},
      {R"(cidrsubnets("10.1.0.0/16", 4, 8, 4))", R"(["10.1.0.0/20","10.1.16.0/24","10.1.32.0/20"])"},
      {R"([cidrhost("10.0.0.0/23", 256), cidrhost("10.0.0.0/24", -2), cidrnetmask("10.0.0.0/12")])",
       R"(["10.0.1.0","10.0.0.254","255.240.0.0"])"},
      {R"(jsonencode({a = ["<"]}))", R"("{\"a\":[\"\\u003c\"]}")"},
      {R"(jsondecode("{\"a\": [1, \"1\", null]}"))", R"({"a":[1,"1",null]})"},
      {R"(yamlencode({a = [1, {b = 2, c = []}], d = {e = "f"}}))",
       R"("\"a\":\n- 1\n- \"b\": 2\n  \"c\": []\n\"d\":\n  \"e\": \"f\"\n")"},
      {R"(yamldecode("a: [true, '1', 1]"))", R"({"a":[true,"1",1]})"},
      {R"([base64encode("hi"), base64decode("aGk=")])", R"(["aGk=","hi"])"},
      {R"([for hash in [md5(""), sha1(""), sha256(""), sha512("")] : substr(hash, 0, 6)])",
       R"(["d41d8c","da39a3","e3b0c4","cf83e1"])"},
  });
}

TEST(Expression, FilesAreBesideTheBlueprint) {
  const TemporaryFolder folder;
  write_file(folder.path() / "hosts.tpl", "%{ for z in zones ~}\n${upper(z)} $HOME\n%{ endfor ~}\n");
  write_file(folder.path() / "bad.tpl", "fine\n${zone}\n");
  write_file(folder.path() / "again.tpl", R"(${templatefile("again.tpl", {})})");
  const auto result = [&](const std::string& call) { return outcome("$(" + call + ")", folder.path()); };
  EXPECT_EQ(result(R"(templatefile("hosts.tpl", {zones = vars.zones}))"), R"("A $HOME\nB $HOME\n")");
  EXPECT_EQ(result(R"(file(ghpc_stage("./bad.tpl")))"), R"("fine\n${zone}\n")");
  EXPECT_EQ(result(R"([fileexists("bad.tpl"), fileexists("none")])"), "[true,false]");
  EXPECT_THAT(result(R"(templatefile("bad.tpl", {}))"), HasSubstr("bad.tpl:2: "));
  EXPECT_THAT(result(R"(templatefile("again.tpl", {}))"), HasSubstr("a template cannot call it"));
  EXPECT_THAT(result(R"(ghpc_stage("none"))"), HasSubstr("there is no " + (folder.path() / "none").string()));
  EXPECT_THAT(result(R"(file("."))"), HasSubstr("it is a folder"));
}

TEST(Expression, WhatIsKnownOnlyLaterIsPassedOnButNotInspected) {
  for (const char* text : {"at $(fs.ip):/x", R"x($(format("%s:/x", fs.ip)))x", R"x($(join(",", [fs.ip])))x",
                           "$(jsonencode({a = fs.ip}))", "$(concat([1], [fs.ip]))", R"x($(coalesce(fs.ip, "x")))x"}) {
    EXPECT_EQ(value_of(text).awaits(), "the address of fs") << text;
    EXPECT_THAT(outcome(text), HasSubstr("${later}"));
  }
  EXPECT_EQ(outcome("$(fs.ip != null)"), "true");
  for (const char* text :
       {"upper(fs.ip)", "length(fs.ip)", R"(fs.ip == "a")", "fs.ip + 1", "{(fs.ip) = 1}", R"(split(".", "x${fs.ip}"))",
        R"(try(md5(fs.ip), ""))", R"(contains([fs.ip], "a"))", R"(format("%20s", fs.ip))"}) {
    EXPECT_THAT(outcome(std::string("$(") + text + ")"), HasSubstr("the address of fs is known only after creation"))
        << text;
  }
}

TEST(Expression, FaultsSayWhatIsWrong) {
  expect_faults({
      {"$(hostname)", R"(a reference is written vars.NAME or ID.OUTPUT; if this is meant for the shell, write \$()"},
      {"$(vars.name", "expected \")\", found the end of the text"},
      {"$(concat([1],\n[2]))", "found the end of the line"},
      {"$('a')", "text goes in double quotes"},
      {"$(\"a)", "a quote is never closed"},
      {"$(upper($(vars.name)))", "needs no $(...) of its own"},
      {"((vars.name))", "var.NAME or module.ID.OUTPUT"},
      {"$(vars.zones[2])", "index 2 is outside a list of 2 items"},
      {"$(vars.sets[0].nmae)", "did you mean \"name\"?"},
      {"x$(vars.zones)", "expected text, found a list"},
      {"$(vars.name * 2)", "expected a number, found \"lab\""},
      {"$(1 % 0)", "division by zero"},
      {"$(1e999)", "out of range"},
      {"$(pow(10, 999))", "too large"},
      {"$(upper())", "upper() takes 1 argument, not 0"},
      {R"x($(format("%s")))x", "a verb with no argument"},
      {R"x($(regex("(", "")))x", "is no regular expression"},
      {R"x($(cidrsubnet("10.0.0.0/24", 2, 4)))x", "no subnet 4"},
      {"$({for z in [1, 1] : z => z})", "two items make the key 1"},
  });
  try {
    value_of("#!/bin/sh\n$(vars.name)\necho $(vars.zones[5])\n");
    ADD_FAILURE();
  } catch (const ExpressionError& error) {
    EXPECT_EQ(error.line(), 2);
  }
}

TEST(Expression, LimitsStopWhatWouldExhaustTheMachine) {
  const size_t many = 50'000;
  expect_faults({
      {"$(" + repeated("(", many), "200 levels"},
      {"$(" + repeated("-", many) + "1)", "200 levels"},
      {"$(" + repeated("\"${", many), "200 levels"},
      {"$(\"" + repeated("%{if true}", many), "200 levels"},
      {"$(1" + repeated("+1", many) + ")", "200 levels"},
      {"$(vars.sets" + repeated("[*]", many) + ")", "200 levels"},
      {"$([" + repeated("1,", 3 * many) + "])", "100,000 parts"},
      {"$(" + repeated("[", 150) + repeated("]", 150) + ")", "100 levels"},
      {"$([for a in range(300) : range(1000)])", "200,000 parts"},
      {"$([for a in range(999) : length([for b in range(999) : length(range(999))])])", "2,000,000 steps"},
      {"$(try(setproduct(range(999), range(999), range(999)), 1))", "200,000 parts"},
      {R"x($(indent(99999999999, "\n")))x", "16 MB"},
      {R"x($(replace(format("%9999s", ""), " ", format("%9999s", ""))))x", "16 MB"},
  });
}

// With its value, worked out apart from the parser.
struct Sum {
  std::string text;
  double value;
  // 3 for what needs no brackets.
  int strength;
};

Sum any_sum(int depth) {
  if (depth == 0 || *rc::gen::inRange(0, 4) == 0) {
    const int number = *rc::gen::inRange(0, 10);
    return {std::to_string(number), static_cast<double>(number), 3};
  }
  const char sign = *rc::gen::element('+', '-', '*');
  const int strength = sign == '*' ? 2 : 1;
  const Sum left = any_sum(depth - 1);
  const Sum right = any_sum(depth - 1);
  const auto side = [](const Sum& sum, bool bare) { return bare ? sum.text : "(" + sum.text + ")"; };
  const std::string space = *rc::gen::element<std::string>("", " ", "\t ");
  const double sum = sign == '+' ? left.value + right.value : left.value - right.value;
  return {side(left, left.strength >= strength) + space + sign + space + side(right, right.strength > strength),
          sign == '*' ? left.value * right.value : sum, strength};
}

Value any_value(int depth) {
  const auto text = [] {
    return join(*rc::gen::container<Strings>(
                    rc::gen::element<std::string>("a", " ", "\"", "\\", "\n", ")", "é", "<", "#", ": ", "1")),
                "");
  };
  const int kind = *rc::gen::inRange(0, depth == 0 ? 4 : 6);
  if (kind == 0) return {};
  if (kind == 1) return *rc::gen::arbitrary<bool>();
  if (kind == 2) return *rc::gen::inRange(-4000, 4000) / 8.0;
  if (kind == 3) return text();
  List items;
  Object fields;
  for (int count = *rc::gen::inRange(0, 4); count > 0; --count) {
    items.push_back(any_value(depth - 1));
    fields["k" + text() + "k"] = items.back();
  }
  return kind == 4 ? Value(items) : Value(fields);
}

TEST(ExpressionProperty, ArithmeticFollowsPrecedence) {
  EXPECT_TRUE(rc::check([] {
    const Sum sum = any_sum(4);
    RC_ASSERT(value_of("$(" + sum.text + ")").number() == sum.value);
  }));
}

TEST(ExpressionProperty, AValueWrittenAsALiteralOrEncodedReadsBack) {
  EXPECT_TRUE(rc::check([] {
    const std::string literal = to_json_text(any_value(3));
    RC_ASSERT(outcome("$(" + literal + ")") == literal);
    RC_ASSERT(outcome("$(jsondecode(jsonencode(" + literal + ")))") == literal);
    RC_ASSERT(outcome("$(yamldecode(yamlencode(" + literal + ")))") == literal);
  }));
}

TEST(ExpressionProperty, EscapedTextIsItself) {
  EXPECT_TRUE(rc::check([] {
    std::string text = "#";
    std::string escaped = text;
    for (const std::string& piece : *rc::gen::container<Strings>(
             rc::gen::element<std::string>("$(", "\\$(", "\\n", "${", "$x", ")", "((", "\n"))) {
      text += piece;
      escaped += piece == "$(" ? "\\$(" : piece == "\\$(" ? R"(\\\$()" : piece;
    }
    RC_ASSERT(value_of(escaped).text() == text);
  }));
}

TEST(ExpressionProperty, AnyRunOfTokensGivesAValueOrAFaultOnOneOfItsLines) {
  Strings tokens = split(
      R"x($(|)|(|[|]|{|}|"|${|%{|,|.|*|...|?|:|=|=>|+|-|!|==|&&|\| |for |in |if |x|1|0.5|null|vars.sets|vars.name|fs.ip)x",
      '|');
  tokens.emplace_back("\n");
  EXPECT_TRUE(rc::check([&] {
    for (int round = 0; round < 20; ++round) {
      const std::string text =
          "$(" + join(*rc::gen::resize(12, rc::gen::container<Strings>(rc::gen::elementOf(tokens))), "") + ")";
      try {
        value_of(text);
      } catch (const ExpressionError& error) {
        RC_ASSERT(error.line() <= std::ranges::count(text, '\n'));
        RC_ASSERT(std::string(error.what()).find('\n') == std::string::npos);
      }
    }
  }));
}

TEST(ExpressionProperty, EveryFunctionTakesAnyArguments) {
  EXPECT_TRUE(rc::check([] {
    Strings arguments;
    for (int count = *rc::gen::inRange(0, 4); count > 0; --count) arguments.push_back(to_json_text(any_value(1)));
    for (const std::string& name : function_names()) {
      const std::string call = "$(" + name + "(" + join(arguments, ", ") + "))";
      const std::string result = outcome(call);
      RC_ASSERT(!result.starts_with("error: ") || result.find(name + "()") != std::string::npos);
    }
  }));
}

}  // namespace
}  // namespace hostler::blueprint
