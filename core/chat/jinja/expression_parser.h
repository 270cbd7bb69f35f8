#pragma once

#include "core/chat/jinja/lexer.h"
#include "core/chat/jinja/syntax.h"

namespace loupe::jinja {

/// Reads lexemes one by one, and expressions with Jinja's precedence.
class ExpressionParser {
public:
    /// Counts a level of recursion while it lives.
    class Nesting {
    public:
        explicit Nesting(ExpressionParser& parser);
        ~Nesting() { --m_parser.m_depth; }
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;

    private:
        ExpressionParser& m_parser;
    };

    explicit ExpressionParser(std::vector<Lexeme> lexemes) : m_lexemes(std::move(lexemes)) {}

    const Lexeme& peek(std::size_t ahead = 0) const {
        return m_lexemes[std::min(m_next + ahead, m_lexemes.size() - 1)];
    }
    /// Whether it is one of these names or symbols, which are parted by spaces.
    bool sees(std::string_view words, std::size_t ahead = 0) const;
    /// The same, and passes over it if so.
    bool accept(std::string_view words);
    void expect(std::string_view word);
    std::string expect(Lexeme::Kind kind);
    Error unexpected() const;

    Expression expression();
    /// Without "a if b else c".
    Expression disjunction();
    /// Several with commas between make a tuple.
    Expression expressions();

private:
    Expression node(Expression::Kind kind, std::vector<Expression> parts, std::string name = {}) const;
    Expression literal(Value value) const;
    Expression conjunction();
    Expression negation();
    Expression comparison();
    Expression arithmetic(std::size_t level);
    Expression unary();
    Expression withPostfixes(Expression value);
    Expression withFilters(Expression value);
    Expression withTest(Expression value);
    Expression subscript(Expression value);
    /// After the opening bracket.
    std::vector<Expression> withArguments(Expression first);
    Expression primary();
    Expression bracketed();

    std::vector<Lexeme> m_lexemes;
    std::size_t m_next = 0;
    int m_depth = 0;
};

} // namespace loupe::jinja
