#include "core/chat/jinja/expression_parser.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe::jinja {
namespace {

/// A sum of many terms is that many levels deep.
constexpr int kTallestExpression = 300;
/// From the loosest to the tightest.
constexpr std::array kArithmeticLevels{"+ -", "~", "* / // %"};

/// An initialiser list would copy each part with all below it.
template <class... Parts>
std::vector<Expression> partsOf(Parts... parts) {
    std::vector<Expression> all;
    (all.push_back(std::move(parts)), ...);
    return all;
}

} // namespace

using Kind = Expression::Kind;

ExpressionParser::Nesting::Nesting(ExpressionParser& parser) : m_parser(parser) {
    if (++m_parser.m_depth > kDeepestNesting) {
        throw Error(fmt::format("it nests deeper than the limit of {} levels", kDeepestNesting));
    }
}

bool ExpressionParser::sees(std::string_view words, std::size_t ahead) const {
    const Lexeme& next = peek(ahead);
    return (next.kind == Lexeme::Kind::Name || next.kind == Lexeme::Kind::Symbol) &&
           isOneOf(next.text, words);
}

bool ExpressionParser::accept(std::string_view words) {
    const bool isNext = sees(words);
    m_next += isNext ? 1 : 0;
    return isNext;
}

void ExpressionParser::expect(std::string_view word) {
    if (!accept(word)) {
        throw unexpected();
    }
}

std::string ExpressionParser::expect(Lexeme::Kind kind) {
    if (peek().kind != kind) {
        throw unexpected();
    }
    return m_lexemes[m_next++].text;
}

Error ExpressionParser::unexpected() const {
    if (peek().kind == Lexeme::Kind::TagEnd || peek().kind == Lexeme::Kind::End) {
        return Error("a tag ends too early");
    }
    return Error(fmt::format("{} is not supported there", inQuotes(peek().text)));
}

Expression ExpressionParser::node(Expression::Kind kind, std::vector<Expression> parts,
                                  std::string name) const {
    Expression made{.kind = kind, .line = peek().line, .name = std::move(name), .parts = std::move(parts)};
    for (const Expression& part : made.parts) {
        made.height = std::max(made.height, part.height + 1);
    }
    if (made.height > kTallestExpression) {
        throw Error(fmt::format("an expression has more than the limit of {} levels", kTallestExpression));
    }
    return made;
}

Expression ExpressionParser::literal(Value value) const {
    return {.line = peek().line, .value = std::move(value)};
}

Expression ExpressionParser::expressions() {
    std::vector<Expression> parts = partsOf(expression());
    if (!sees(",")) {
        return std::move(parts.front());
    }
    while (accept(",") && !sees(")") && peek().kind != Lexeme::Kind::TagEnd) {
        parts.push_back(expression());
    }
    return node(Kind::Tuple, std::move(parts));
}

Expression ExpressionParser::expression() {
    const Nesting nesting(*this);
    Expression value = disjunction();
    while (accept("if")) {
        std::vector<Expression> parts = partsOf(std::move(value), disjunction());
        if (accept("else")) {
            parts.push_back(expression());
        }
        value = node(Kind::Choice, std::move(parts));
    }
    return value;
}

Expression ExpressionParser::disjunction() {
    Expression value = conjunction();
    while (accept("or")) {
        value = node(Kind::Or, partsOf(std::move(value), conjunction()));
    }
    return value;
}

Expression ExpressionParser::conjunction() {
    Expression value = negation();
    while (accept("and")) {
        value = node(Kind::And, partsOf(std::move(value), negation()));
    }
    return value;
}

Expression ExpressionParser::negation() {
    if (!accept("not")) {
        return comparison();
    }
    const Nesting nesting(*this);
    return node(Kind::Not, partsOf(negation()));
}

Expression ExpressionParser::comparison() {
    constexpr std::string_view kComparisons = "== != < <= > >= in";
    const auto comparesNext = [&] { return sees(kComparisons) || (sees("not") && sees("in", 1)); };
    Expression left = arithmetic(0);
    if (!comparesNext()) {
        return left;
    }
    const std::string symbol = accept("not") ? "not in" : peek().text;
    ++m_next;
    Expression right = arithmetic(0);
    if (!comparesNext()) {
        return node(Kind::Operator, partsOf(std::move(left), std::move(right)), symbol);
    }
    // a < b < c. Its middle is evaluated twice, so it must be plain.
    if (right.height > 3 || !sees(kComparisons)) {
        throw Error("this chain of comparisons is not supported");
    }
    const std::string next = m_lexemes[m_next++].text;
    Expression first = node(Kind::Operator, partsOf(std::move(left), right), symbol);
    return node(Kind::And, partsOf(std::move(first),
                                   node(Kind::Operator, partsOf(std::move(right), arithmetic(0)), next)));
}

Expression ExpressionParser::arithmetic(std::size_t level) {
    if (level == kArithmeticLevels.size()) {
        return withFilters(unary());
    }
    Expression value = arithmetic(level + 1);
    while (sees(kArithmeticLevels.at(level))) {
        const std::string symbol = m_lexemes[m_next++].text;
        value = node(Kind::Operator, partsOf(std::move(value), arithmetic(level + 1)), symbol);
    }
    return value;
}

Expression ExpressionParser::unary() {
    if (!sees("- +")) {
        return withPostfixes(primary());
    }
    const Nesting nesting(*this);
    const std::string symbol = m_lexemes[m_next++].text;
    return node(Kind::Operator, partsOf(literal(std::int64_t{0}), unary()), symbol);
}

Expression ExpressionParser::withPostfixes(Expression value) {
    while (sees(". [ (")) {
        if (accept("(")) {
            value = node(Kind::Call, withArguments(std::move(value)));
        } else if (accept("[")) {
            value = subscript(std::move(value));
        } else if (accept(".") && peek().kind == Lexeme::Kind::Integer) {
            value = node(Kind::Item, partsOf(std::move(value), primary()));
        } else {
            value = node(Kind::Attribute, partsOf(std::move(value)));
            value.value = expect(Lexeme::Kind::Name);
        }
    }
    return value;
}

Expression ExpressionParser::subscript(Expression value) {
    const auto bound = [&] { return sees(": ]") ? literal(nullptr) : expression(); };
    std::vector<Expression> parts = partsOf(std::move(value), bound());
    const bool isSlice = accept(":");
    if (isSlice) {
        parts.push_back(bound());
        parts.push_back(accept(":") ? bound() : literal(nullptr));
    }
    expect("]");
    return node(isSlice ? Kind::Slice : Kind::Item, std::move(parts));
}

Expression ExpressionParser::withFilters(Expression value) {
    while (sees("| is")) {
        if (accept("is")) {
            value = withTest(std::move(value));
            continue;
        }
        expect("|");
        const std::string name = expect(Lexeme::Kind::Name);
        value = node(Kind::Filter, accept("(") ? withArguments(std::move(value)) : partsOf(std::move(value)),
                     name);
    }
    return value;
}

Expression ExpressionParser::withTest(Expression value) {
    const bool isNegated = accept("not");
    const std::string name = expect(Lexeme::Kind::Name);
    const bool hasBrackets = accept("(");
    std::vector<Expression> parts = hasBrackets ? withArguments(std::move(value)) : partsOf(std::move(value));
    const Lexeme::Kind next = peek().kind;
    const bool isLiteral =
        next == Lexeme::Kind::String || next == Lexeme::Kind::Integer || next == Lexeme::Kind::Real;
    if (!hasBrackets &&
        (isLiteral || sees("[ {") || (next == Lexeme::Kind::Name && !sees("else or and if")))) {
        parts.push_back(withPostfixes(primary()));
    }
    Expression test = node(Kind::Test, std::move(parts), name);
    return isNegated ? node(Kind::Not, partsOf(std::move(test))) : std::move(test);
}

std::vector<Expression> ExpressionParser::withArguments(Expression first) {
    std::vector<Expression> parts = partsOf(std::move(first));
    while (!accept(")")) {
        if (peek().kind == Lexeme::Kind::Name && sees("=", 1)) {
            const std::string name = expect(Lexeme::Kind::Name);
            expect("=");
            parts.push_back(node(Kind::Keyword, partsOf(expression()), name));
        } else if (accept("**")) {
            parts.push_back(node(Kind::Keyword, partsOf(expression())));
        } else {
            parts.push_back(expression());
        }
        if (!sees(")")) {
            expect(",");
        }
    }
    return parts;
}

Expression ExpressionParser::primary() {
    const Lexeme::Kind kind = peek().kind;
    if (sees("true True false False")) {
        return literal(lowerCase(expect(kind)) == "true");
    }
    if (accept("none None")) {
        return literal(nullptr);
    }
    if (kind == Lexeme::Kind::Name) {
        return node(Kind::Name, {}, expect(kind));
    }
    if (kind == Lexeme::Kind::String) {
        std::string text;
        while (peek().kind == kind) {
            text += expect(kind);
        }
        return literal(std::move(text));
    }
    if (kind == Lexeme::Kind::Real) {
        return literal(parseReal(expect(kind)).value_or(0));
    }
    if (kind == Lexeme::Kind::Integer && parseInteger(peek().text)) {
        return literal(*parseInteger(expect(kind)));
    }
    return bracketed();
}

Expression ExpressionParser::bracketed() {
    if (accept("(")) {
        Expression inner = sees(")") ? node(Kind::Tuple, {}) : expressions();
        expect(")");
        return inner;
    }
    const bool isDict = sees("{");
    expect("[ {");
    const std::string_view closing = isDict ? "}" : "]";
    std::vector<Expression> parts;
    while (!accept(closing)) {
        parts.push_back(expression());
        if (isDict) {
            expect(":");
            parts.push_back(expression());
        }
        if (!sees(closing)) {
            expect(",");
        }
    }
    return node(isDict ? Kind::Dict : Kind::List, std::move(parts));
}

} // namespace loupe::jinja
