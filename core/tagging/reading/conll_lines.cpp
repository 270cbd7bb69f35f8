#include "core/tagging/reading/conll_lines.h"

#include "core/base/text.h"
#include "core/tagging/reading/tag_columns.h"
#include "core/tagging/tag_set.h"

#include <fmt/format.h>

namespace loupe {
namespace {

constexpr std::string_view kConllUTitles = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC";
constexpr std::string_view kColumnsComment = "# global.columns =";

void splitAt(std::string_view line, bool atSpaces, std::vector<std::string_view>& columns) {
    columns.clear();
    for (std::size_t begin = 0, at = 0; at <= line.size(); ++at) {
        if (at == line.size() || line[at] == '\t' || (atSpaces && line[at] == ' ')) {
            if (at > begin) {
                columns.push_back(line.substr(begin, at - begin));
            }
            begin = at + 1;
        }
    }
}

bool isDocumentStart(std::string_view line) {
    const std::size_t dash = line.find_first_not_of(" \t\"");
    return dash != std::string_view::npos && line[dash] == '-' && line.substr(dash).starts_with("-DOCSTART-");
}

} // namespace

ConllLines::ConllLines(std::string_view text) : m_rest(text) {
    ConllLines ahead = *this;
    while (!ahead.m_rest.empty()) {
        const ConllLines before = ahead;
        const std::string_view line = ahead.takeLine();
        if (line.starts_with(kColumnsComment)) {
            m_titles = parseCsvLine(trimmed(line.substr(kColumnsComment.size())), ' ');
        }
        if (line.find_first_not_of(",;") == std::string_view::npos || isDocumentStart(line)) {
            continue;
        }
        ahead.m_width = 0;
        ahead.learnFrom(line);
        if (line.starts_with('#') && (contains(line, " = ") || !looksLikeTag(ahead.m_columns.back()))) {
            continue;
        }
        m_rest = before.m_rest;
        m_number = before.m_number;
        if (!m_titles.empty() || !findHeader()) {
            learnFrom(line);
        }
        m_columns.clear();
        return;
    }
    m_rest = {};
}

std::string_view ConllLines::takeLine() {
    std::string_view line = m_rest.substr(0, m_rest.find('\n'));
    m_rest.remove_prefix(std::min(line.size() + 1, m_rest.size()));
    ++m_number;
    line.remove_prefix(line.starts_with("\xEF\xBB\xBF") ? 3 : 0); // where files were joined
    return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

bool ConllLines::findHeader() {
    const TableLayout layout = findTableLayout(m_rest, ",;\t| ", isKnownTagTitle);
    ConllLines below = *this;
    below.m_separator = layout.separator;
    for (std::size_t line = 0; line < layout.headerLine; ++line) {
        const std::string_view text = below.takeLine();
        below.splitLine(text);
        // Above a header there is at most a title, and in it no tag.
        if (!below.m_columns.empty() &&
            (line + 1 < layout.headerLine ? looksLikeTag(below.m_columns.back())
                                          : std::ranges::any_of(below.m_columns, isWrittenAsTag))) {
            return false;
        }
    }
    const CsvRow titles(below.m_columns.begin(), below.m_columns.end());
    // A word such as "reference" or "tag" is a token too, and then its gold and its predicted tag are often
    // the same.
    if (titles.size() < 2 || titles.back() == titles[titles.size() - 2] ||
        layout.knownNames < (titles.size() == 2 && isKnownTagTitle(titles.back()) ? 1U : 2U)) {
        return false;
    }
    m_rest = below.m_rest;
    m_number = below.m_number;
    m_separator = layout.separator;
    m_titles = titles;
    m_width = titles.size();
    return true;
}

void ConllLines::learnFrom(std::string_view line) {
    m_separator = findTableLayout(line, ",;|").separator;
    splitLine(line);
    if (contains(line, "\t") || m_columns.size() < 2 || contains(m_columns.back(), " ")) {
        m_separator = ' ';
        splitLine(line);
    }
    const bool opensWithId = contains(line, "\t") && parseInteger(split(m_columns.front(), "-.").front());
    m_isConllU =
        !m_titles.empty() || (opensWithId && m_columns.size() == 10 && !looksLikeTag(m_columns.back()));
    if (m_isConllU && m_titles.empty()) {
        m_titles = parseCsvLine(kConllUTitles, ' ');
    }
    m_width = m_isConllU ? m_titles.size() : m_columns.size();
}

void ConllLines::splitLine(std::string_view line) {
    if (m_separator == ' ') {
        splitAt(line, true, m_columns);
        if (m_columns.size() != m_width && contains(line, "\t")) { // a token may have spaces in it, or be one
            splitAt(line, false, m_columns);
        }
        return;
    }
    m_cells = parseCsvLine(line, m_separator);
    if (m_cells.size() < m_width && contains(line, "\"")) { // a token and its part of speech may each be one
        CsvReader(line, m_separator, Quoting::None).next(m_cells);
    }
    const bool isEmpty = std::ranges::all_of(m_cells, &std::string::empty);
    // An empty cell under a header is a missing value, and not a trailing separator.
    const std::size_t titled =
        m_separator == '\t' ? m_titles.size() : std::min(m_cells.size(), m_titles.size());
    m_cells.resize(isEmpty ? 0 : std::max(filledWidth(m_cells), titled));
    m_columns.assign(m_cells.begin(), m_cells.end());
}

/// A # may be a token too.
bool ConllLines::isComment(std::string_view line) const {
    if (!line.starts_with('#') || (!m_followsBreak && !m_isConllU)) {
        return false;
    }
    const bool isLikeToken = m_columns.size() == m_width &&
                             (looksLikeTag(m_columns.back()) || m_separator != ' ' || contains(line, "\t") ||
                              m_columns.back() == m_columns[m_width - std::min<std::size_t>(m_width, 2)]);
    return m_isConllU || !isLikeToken || contains(line, " = ");
}

bool ConllLines::next() {
    m_followsBreak = m_columns.empty();
    while (!m_rest.empty()) {
        const std::string_view line = takeLine();
        splitLine(line);
        if (m_columns.empty() || isDocumentStart(line)) {
            m_followsBreak = true;
        } else if (!isComment(line) &&
                   (!m_isConllU || m_titles.front() != "ID" || parseInteger(m_columns.front()))) {
            if (m_columns.size() != m_width) {
                throw Error(fmt::format("line {} has {}, and the lines before it have {}", m_number,
                                        formatCount(std::ssize(m_columns), "column"), m_width),
                            "Give every token all its columns, and any title a header below it. A token with "
                            "a space in it needs tabs between the columns.");
            }
            return true;
        }
    }
    return false;
}

} // namespace loupe
