#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/blueprint/expression/scanner.h"
#include "formats/blueprint/expression/syntax.h"

namespace hostler::blueprint {

// Recursive descent, one function for each rule. parser.cc has the expressions, and templates.cc the text around them.
class Parser {
 public:
  // How references are written: vars.x and ID.x; var.x and module.ID.x; or not at all.
  enum class Dialect { kBlueprint, kTerraform, kTemplate };

  Parser(std::string_view text, Dialect dialect, const Strings& names = {});

  Expression blueprint_text();
  Expression whole_expression();
  Expression whole_template();

 private:
  using Kind = Expression::Kind;

  // Bounds the recursion on the way down, as node() bounds the tree on the way up.
  class Descent {
   public:
    explicit Descent(Parser& parser);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  Expression node(Kind kind, std::string name, std::vector<Expression> parts);
  template <typename... Parts>
  Expression branch(Kind kind, std::string name, Parts... parts) {
    std::vector<Expression> all;
    (all.push_back(std::move(parts)), ...);
    return node(kind, std::move(name), std::move(all));
  }
  Expression literal(Value value);

  Expression expression();
  Expression binary(int weakest);
  Expression unary();
  Expression suffixes(Expression subject, bool attributes_only);
  Expression primary();
  Expression named();
  Expression reference(std::string root);
  std::string attribute(const std::string& example);
  Expression call(std::string name);
  Expression list();
  Expression object();
  Expression comprehension(Kind kind);

  // The names and the collection after `for`. The names are in scope until end_loop().
  struct Loop {
    std::string key;
    std::string value;
    Expression collection;
  };
  Loop begin_loop();
  Expression end_loop(Kind kind, Loop loop, Expression condition, std::vector<Expression> results);

  // Up to a closing quote, the end, or a directive that closes a block; `closer` is set to the directive's word.
  Expression pieces(bool quoted, std::string& closer);
  std::string plain_text(bool quoted);
  void close_braces(bool quoted);
  Expression directive(const std::string& word, bool quoted);
  Expression quoted_text();
  Expression joined(std::vector<Expression> parts);

  Scanner scanner_;
  Dialect dialect_;
  // How many times each name is bound here.
  std::map<std::string, int> locals_;
  size_t depth_ = 0;
  size_t nodes_ = 0;
};

}  // namespace hostler::blueprint
