#include "core/chat/jinja/syntax.h"

#include "core/base/text.h"
#include "core/chat/jinja/expression_parser.h"

#include <fmt/format.h>

namespace loupe::jinja {
namespace {

class StatementParser {
public:
    explicit StatementParser(std::string_view source) : m_parser(lexemesOf(source)) {}

    Block all() {
        try {
            return blockUpTo("");
        } catch (const Error& error) {
            throw atLine(m_parser.peek().line, error);
        }
    }

private:
    /// Stops before the name of one of these tags, or with none at the template's end.
    Block blockUpTo(std::string_view closers) {
        const ExpressionParser::Nesting nesting(m_parser);
        const int line = m_parser.peek().line;
        Block block;
        while (m_parser.peek().kind != Lexeme::Kind::End) {
            const Lexeme::Kind kind = m_parser.peek().kind;
            Statement statement{.line = m_parser.peek().line, .text = m_parser.expect(kind)};
            if (kind == Lexeme::Kind::PrintStart) {
                statement.kind = Statement::Kind::Print;
                statement.expressions.push_back(m_parser.expressions());
            } else if (kind == Lexeme::Kind::TagStart) {
                if (!closers.empty() && m_parser.sees(closers)) {
                    return block;
                }
                readTag(statement);
            }
            if (kind != Lexeme::Kind::Text) {
                m_parser.expect(Lexeme::Kind::TagEnd);
            }
            block.push_back(std::move(statement));
        }
        if (!closers.empty()) {
            throw atLine(line, Error(fmt::format("its block has no {}", split(closers, " ").front())));
        }
        return block;
    }

    /// The tag that opens it ends first. Returns the name of the one that closes it.
    std::string addBlock(Statement& statement, std::string_view closers) {
        m_parser.expect(Lexeme::Kind::TagEnd);
        statement.blocks.push_back(blockUpTo(closers));
        return m_parser.expect(Lexeme::Kind::Name);
    }

    /// All but the end of its last tag.
    void readTag(Statement& statement) {
        using enum Statement::Kind;
        const std::string name = m_parser.expect(Lexeme::Kind::Name);
        if (name == "if") {
            readIf(statement);
        } else if (name == "for") {
            readFor(statement);
        } else if (name == "set") {
            readSet(statement);
        } else if (name == "macro") {
            readMacro(statement);
        } else if (name == "generation") {
            statement.kind = Generation;
            addBlock(statement, "endgeneration");
        } else if (name == "break" || name == "continue") {
            statement.kind = name == "break" ? Break : Continue;
        } else if (name.starts_with("end") || name == "else" || name == "elif") {
            throw Error(fmt::format("the tag {} closes no block", inQuotes(name)));
        } else {
            throw Error(fmt::format("the tag {} is not supported", inQuotes(name)),
                        "These are: if, for, set, macro, break, continue, generation.");
        }
    }

    void readIf(Statement& statement) {
        statement.kind = Statement::Kind::If;
        std::string closer = "elif";
        while (closer == "elif") {
            statement.expressions.push_back(m_parser.expressions());
            closer = addBlock(statement, "endif elif else");
        }
        if (closer == "else") {
            addBlock(statement, "endif");
        }
    }

    void readNames(Statement& statement) {
        const bool hasBrackets = m_parser.accept("(");
        do {
            statement.names.push_back(m_parser.expect(Lexeme::Kind::Name));
        } while (m_parser.accept(","));
        if (hasBrackets) {
            m_parser.expect(")");
        }
    }

    void readFor(Statement& statement) {
        statement.kind = Statement::Kind::For;
        readNames(statement);
        m_parser.expect("in");
        statement.expressions.push_back(m_parser.disjunction());
        if (m_parser.accept("if")) {
            statement.expressions.push_back(m_parser.expression());
        }
        if (addBlock(statement, "endfor else") == "else") {
            addBlock(statement, "endfor");
        }
    }

    void readSet(Statement& statement) {
        statement.kind = Statement::Kind::Set;
        readNames(statement);
        if (statement.names.size() == 1 && m_parser.accept(".")) {
            statement.kind = Statement::Kind::SetField;
            statement.text = m_parser.expect(Lexeme::Kind::Name);
        }
        if (m_parser.accept("=")) {
            statement.expressions.push_back(m_parser.expressions());
        } else {
            addBlock(statement, "endset");
        }
    }

    void readMacro(Statement& statement) {
        statement.kind = Statement::Kind::Macro;
        statement.text = m_parser.expect(Lexeme::Kind::Name);
        m_parser.expect("(");
        while (!m_parser.accept(")")) {
            statement.names.push_back(m_parser.expect(Lexeme::Kind::Name));
            if (m_parser.sees("=") || !statement.expressions.empty()) {
                m_parser.expect("=");
                statement.expressions.push_back(m_parser.expression());
            }
            if (!m_parser.sees(")")) {
                m_parser.expect(",");
            }
        }
        addBlock(statement, "endmacro");
    }

    ExpressionParser m_parser;
};

} // namespace

Block parseTemplate(std::string_view source) {
    return StatementParser(source).all();
}

} // namespace loupe::jinja
