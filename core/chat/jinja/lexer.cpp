#include "core/chat/jinja/lexer.h"

#include "core/base/text.h"
#include "core/chat/jinja/strings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace loupe::jinja {
namespace {

/// Every line break becomes LF, and the last is dropped.
std::string withPlainLineBreaks(std::string_view source) {
    std::string plain;
    for (std::size_t at = 0; at < source.size(); ++at) {
        if (!source.substr(at).starts_with("\r\n")) {
            plain += source[at] == '\r' ? '\n' : source[at];
        }
    }
    plain.resize(plain.size() - (plain.ends_with('\n') ? 1 : 0));
    return plain;
}

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool isInName(char letter) {
    return isDigit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

class Lexer {
public:
    explicit Lexer(std::string_view source) : m_source(source), m_rest(source) {}

    std::vector<Lexeme> readAll() && {
        try {
            while (!m_rest.empty()) {
                readTextAndTag();
            }
        } catch (const Error& error) {
            throw atLine(m_line, error);
        }
        add(Lexeme::Kind::End, "");
        return std::move(m_lexemes);
    }

private:
    void add(Lexeme::Kind kind, std::string_view text) {
        m_lexemes.push_back({kind, std::string(text), m_line});
    }

    std::string_view skip(std::size_t count) {
        const std::string_view skipped = m_rest.substr(0, count);
        m_line += static_cast<int>(std::ranges::count(skipped, '\n'));
        m_rest.remove_prefix(skipped.size());
        return skipped;
    }

    void skipSpace() { skip(m_rest.size() - stripped(m_rest, Ends::Left).size()); }

    std::size_t nextTag() const {
        std::size_t at = m_rest.find('{');
        while (at != std::string::npos &&
               (at + 1 == m_rest.size() || !contains("{%#", m_rest.substr(at + 1, 1)))) {
            at = m_rest.find('{', at + 1);
        }
        return std::min(at, m_rest.size());
    }

    void readTextAndTag() {
        const std::size_t at = nextTag();
        const std::string_view opening = m_rest.substr(at, 2);
        const std::string_view sign = m_rest.substr(at + opening.size(), 1);
        std::string_view text = m_rest.substr(0, at);
        if (sign == "-") {
            text = stripped(text, Ends::Right);
        } else if (sign != "+" && (opening == "{%" || opening == "{#")) {
            const std::size_t lineStart = text.rfind('\n') + 1;
            const bool opensLine =
                lineStart > 0 || m_rest.data() == m_source.data() || m_rest.data()[-1] == '\n';
            if (opensLine && stripped(text.substr(lineStart), Ends::Left).empty()) {
                text = text.substr(0, lineStart);
            }
        }
        if (!text.empty()) {
            add(Lexeme::Kind::Text, text);
        }
        skip(at + opening.size() + (sign == "-" || sign == "+" ? 1 : 0));
        if (opening == "{#") {
            skipComment();
        } else if (!opening.empty()) {
            readTag(opening == "{%");
        }
    }

    void skipComment() {
        const std::size_t end = m_rest.find("#}");
        if (end == std::string::npos) {
            throw Error("a comment is never closed");
        }
        const char sign = end > 0 ? m_rest[end - 1] : ' ';
        skip(end + 2);
        skipAfterTag(sign, /*isBlock=*/true);
    }

    void skipAfterTag(char sign, bool isBlock) {
        if (sign == '-') {
            skipSpace();
        } else if (sign != '+' && isBlock && m_rest.starts_with('\n')) {
            skip(1);
        }
    }

    void readTag(bool isBlock) {
        add(isBlock ? Lexeme::Kind::TagStart : Lexeme::Kind::PrintStart, "");
        int braces = 0;
        for (skipSpace(); !m_rest.empty(); skipSpace()) {
            const char sign = m_rest.front();
            const std::size_t signs = sign == '-' || (sign == '+' && isBlock) ? 1 : 0;
            if (braces == 0 && m_rest.substr(signs).starts_with(isBlock ? "%}" : "}}")) {
                add(Lexeme::Kind::TagEnd, "");
                skip(signs + 2);
                return skipAfterTag(sign, isBlock);
            }
            braces += sign == '{' ? 1 : sign == '}' ? -1 : 0;
            readLexeme();
        }
        throw Error("a tag is never closed");
    }

    std::size_t endOfRun(std::size_t first, bool (*belongs)(char)) const {
        return std::find_if_not(m_rest.begin() + first, m_rest.end(), belongs) - m_rest.begin();
    }

    void readLexeme() {
        const char first = m_rest.front();
        if (first == '"' || first == '\'') {
            readString();
        } else if (isDigit(first)) {
            const std::size_t whole = endOfRun(0, isDigit);
            const bool isIndex = m_rest.data()[-1] == '.'; // as in pairs.0.1
            const bool isReal =
                !isIndex && whole + 1 < m_rest.size() && m_rest[whole] == '.' && isDigit(m_rest[whole + 1]);
            add(isReal ? Lexeme::Kind::Real : Lexeme::Kind::Integer,
                skip(isReal ? endOfRun(whole + 1, isDigit) : whole));
        } else if (isInName(first)) {
            add(Lexeme::Kind::Name, skip(endOfRun(0, isInName)));
        } else if (isOneOf(m_rest.substr(0, 2), "== != <= >= // **")) {
            add(Lexeme::Kind::Symbol, skip(2));
        } else if (contains("+-*/%~[](){}<>=.:|,", m_rest.substr(0, 1))) {
            add(Lexeme::Kind::Symbol, skip(1));
        } else {
            throw Error(
                fmt::format("{} cannot stand in a tag", inQuotes(charactersOf(m_rest.substr(0, 4)).front())));
        }
    }

    /// After a backslash.
    std::string readEscape() {
        constexpr std::string_view kLetters = "ntrabfv0\\'\"";
        constexpr std::array kMeanings{'\n', '\t', '\r', '\a', '\b', '\f', '\v', '\0', '\\', '\'', '"'};
        const std::string_view letter = skip(1);
        if (letter.empty() || letter == "\n") {
            return {};
        }
        if (const std::size_t place = kLetters.find(letter); place != std::string::npos) {
            return {kMeanings.at(place)};
        }
        if (!contains("xuU", letter)) {
            return '\\' + std::string(letter);
        }
        const std::string_view digits = skip(letter == "x" ? 2 : letter == "u" ? 4 : 8);
        std::uint32_t code = 0;
        if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr != digits.end()) {
            throw Error("a string has a broken escape");
        }
        return utf8Of(code);
    }

    void readString() {
        const int line = m_line;
        const std::string_view quote = skip(1);
        std::string text;
        for (std::string_view next = skip(1); next != quote; next = skip(1)) {
            if (next.empty()) {
                throw atLine(line, Error("a string is never closed"));
            }
            text += next == "\\" ? readEscape() : std::string(next);
        }
        m_lexemes.push_back({Lexeme::Kind::String, std::move(text), line});
    }

    std::string_view m_source;
    std::string_view m_rest;
    int m_line = 1;
    std::vector<Lexeme> m_lexemes;
};

} // namespace

std::vector<Lexeme> lexemesOf(std::string_view source) {
    const std::string plain = withPlainLineBreaks(source);
    return Lexer(plain).readAll();
}

Error atLine(int line, const Error& error) {
    if (error.kind() == Error::Kind::Unsupported) {
        return error;
    }
    return Error(fmt::format("the chat template stops at its line {}: {}", line, error.cause()),
                 error.advice().empty() ? "Check the conversation's fields, and that line of the template."
                                        : error.advice())
        .ofKind(Error::Kind::Unsupported);
}

} // namespace loupe::jinja
