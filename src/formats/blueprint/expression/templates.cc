#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "formats/blueprint/expression/parser.h"

namespace hostler::blueprint {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

}  // namespace

// Text that is one expression and nothing else keeps that value's type.
Expression Parser::joined(std::vector<Expression> parts) {
  if (parts.empty()) return literal("");
  if (parts.size() == 1) return std::move(parts.front());
  return node(Kind::kTemplate, "", std::move(parts));
}

Expression Parser::blueprint_text() {
  scanner_.keep_to_one_line();
  std::vector<Expression> parts;
  std::string text;
  const auto end_text = [&] {
    if (!text.empty()) parts.push_back(literal(std::exchange(text, {})));
  };
  for (size_t start = 0; (start = scanner_.rest().find("$(")) != std::string_view::npos;) {
    const std::string_view before = scanner_.advance(start);
    const size_t backslashes = before.size() - (before.find_last_not_of('\\') + 1);
    text += before.substr(0, before.size() - (backslashes + 1) / 2);
    scanner_.mark_start();
    scanner_.advance(2);
    if (backslashes % 2 == 1) {
      text += "$(";
      continue;
    }
    end_text();
    parts.push_back(expression());
    scanner_.expect(")");
  }
  text += scanner_.rest();
  end_text();
  return joined(std::move(parts));
}

std::string Parser::plain_text(bool quoted) {
  std::string text;
  while (true) {
    text += scanner_.advance(scanner_.rest().find_first_of(quoted ? "$%\\\"\n" : "$%"));
    const std::string_view rest = scanner_.rest();
    if (rest.starts_with("${~") || rest.starts_with("%{~")) text.erase(text.find_last_not_of(kSpace) + 1);
    if (rest.empty() || rest.starts_with('"') || rest.starts_with('\n') || rest.starts_with("${") ||
        rest.starts_with("%{"))
      return text;
    if (rest.starts_with('\\')) {
      text += scanner_.escape();
    } else if (rest.starts_with("$${") || rest.starts_with("%%{")) {
      text += scanner_.advance(3).substr(1);
    } else {
      text += scanner_.advance(1);
    }
  }
}

void Parser::close_braces(bool quoted) {
  const bool strip = scanner_.takes("~");
  scanner_.expect("}");
  if (!strip) return;
  // As in HCL, this strips no further than the end of the line.
  scanner_.advance(scanner_.rest().find_first_not_of(" \t\r"));
  if (!quoted && scanner_.rest().starts_with('\n')) scanner_.advance(1);
}

Expression Parser::pieces(bool quoted, std::string& closer) {
  const Descent descent(*this);
  std::vector<Expression> parts;
  closer.clear();
  while (closer.empty()) {
    if (std::string text = plain_text(quoted); !text.empty()) parts.push_back(literal(std::move(text)));
    const bool is_directive = scanner_.rest().starts_with("%{");
    if (!is_directive && !scanner_.rest().starts_with("${")) break;
    if (!quoted) scanner_.mark_start();
    scanner_.advance(2);
    scanner_.takes("~");
    if (!is_directive) {
      parts.push_back(expression());
      close_braces(quoted);
    } else if (const std::string word = scanner_.identifier("a directive"); word == "if" || word == "for") {
      parts.push_back(directive(word, quoted));
    } else {
      closer = word;
      close_braces(quoted);
    }
  }
  return joined(std::move(parts));
}

Expression Parser::directive(const std::string& word, bool quoted) {
  std::string closer;
  const auto block = [&] { return branch(Kind::kTemplate, "", pieces(quoted, closer)); };
  const auto expect_end = [&] {
    if (closer != "end" + word) scanner_.fail(fmt::format("%{{{0}}} lacks its %{{end{0}}}", word));
  };
  if (word == "for") {
    Loop loop = begin_loop();
    close_braces(quoted);
    std::vector<Expression> body;
    body.push_back(block());
    expect_end();
    return end_loop(Kind::kForText, std::move(loop), literal(true), std::move(body));
  }
  Expression condition = expression();
  close_braces(quoted);
  Expression if_true = block();
  Expression if_false = closer == "else" ? block() : literal("");
  expect_end();
  return branch(Kind::kConditional, "", std::move(condition), std::move(if_true), std::move(if_false));
}

Expression Parser::quoted_text() {
  std::string closer;
  Expression text = pieces(true, closer);
  if (!closer.empty()) scanner_.fail(fmt::format("the directive {} closes nothing", quote(closer)));
  if (!scanner_.rest().starts_with('"')) scanner_.fail("a quote is never closed");
  scanner_.advance(1);
  return text;
}

Expression Parser::whole_template() {
  std::string closer;
  Expression text = pieces(false, closer);
  if (!closer.empty()) scanner_.fail(fmt::format("the directive {} closes nothing", quote(closer)));
  return text;
}

Expression parse_string(std::string_view text) {
  const bool closed = text.ends_with("))");
  if (closed && text.starts_with("\\((")) return {.literal = std::string(text.substr(1))};
  const bool raw = closed && text.starts_with("((");
  try {
    if (raw) return Parser(text.substr(2, text.size() - 4), Parser::Dialect::kTerraform).whole_expression();
    return Parser(text, Parser::Dialect::kBlueprint).blueprint_text();
  } catch (const ExpressionError& error) {
    throw ExpressionError(
        fmt::format("{}; if this is meant for the shell, write \\{}", error.what(), raw ? "((" : "$("), error.line());
  }
}

Expression parse_template(std::string_view text, const Strings& names) {
  return Parser(text, Parser::Dialect::kTemplate, names).whole_template();
}

}  // namespace hostler::blueprint
