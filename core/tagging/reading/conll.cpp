#include "core/tagging/reading/conll.h"

#include "core/base/csv.h"
#include "core/base/failed_download.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace loupe {
namespace {

using Columns = std::vector<std::string_view>;

void splitAt(std::string_view line, bool atSpaces, Columns& columns) {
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

bool isNamedAs(std::string_view name, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, std::bind_front(contains, lowerCase(name)));
}

bool isPredictionHeader(std::string_view name) {
    return isNamedAs(name, {"pred", "guess", "system", "hyp", "output"});
}

class ConllParser {
public:
    ConllParser(TaggedText& tagged, bool takesOneTag, bool takesPlainLabels = false)
        : m_tagged(tagged), m_takesOneTag(takesOneTag), m_takesPlainLabels(takesPlainLabels) {}

    void parse(const TextSource& source, const Progress& progress) {
        std::string text = source.content ? *source.content : readWholeFile(source.name, kMostTextBytes);
        refuseStandIn(std::string_view(text).substr(0, 1024));
        text = checkedUtf8(std::move(text));
        if (!contains(text, "\n")) {
            std::ranges::replace(text, '\r', '\n');
        }
        forEachLine(text, [&](std::string_view line, std::size_t number) {
            progress.throwIfCancelled();
            m_line = number;
            addLine(line.substr(0, line.find_last_not_of(" \t\r") + 1));
        });
        closeSentence();
        if (m_tagged.size() == 0) {
            throw Error("it has no tagged token",
                        "Write a token, its gold tag and its predicted tag on each line.");
        }
    }

    bool takesPlainLabels() const { return m_takesPlainLabels; }

    std::vector<std::string> names;
    std::vector<std::string> places; ///< where each tag first stands

private:
    bool isTag(std::string_view name) const { return m_takesPlainLabels || looksLikeTag(trimmed(name)); }

    void closeSentence() {
        if (std::ssize(m_tagged.predicted) > m_tagged.starts.back()) {
            m_tagged.starts.push_back(std::ssize(m_tagged.predicted));
            if (!m_tagged.tokens.empty()) {
                m_tagged.closeTextOfSentence();
            }
        }
    }

    void splitLine(std::string_view line) {
        if (m_separator != 0) {
            m_cells = parseCsvLine(line, m_separator);
            const auto isEmpty = [](std::string_view cell) { return trimmed(cell).empty(); };
            // An empty cell under a header is a missing tag, and not a trailing separator.
            const std::size_t kept = std::ranges::all_of(m_cells, isEmpty) ? 0 : m_headedColumns;
            while (m_cells.size() > kept && isEmpty(m_cells.back())) {
                m_cells.pop_back();
            }
            m_columns.assign(m_cells.begin(), m_cells.end());
            return;
        }
        splitAt(line, true, m_columns);
        if (m_columns.size() != m_width && contains(line, "\t")) { // a token may have spaces in it, or be one
            splitAt(line, false, m_columns);
        }
    }

    /// The first line tells the separator and the number of columns. False if it is no token.
    bool learnFrom(std::string_view line) {
        for (const char separator : {'\0', ';', ',', '|'}) {
            m_separator = separator;
            splitLine(line);
            if (m_columns.size() > 1 && !isSplitAfterCommas() && (isTag(m_columns.back()) || isHeader())) {
                m_width = m_columns.size();
                m_isPredictionFirst =
                    m_isPredictionFirst || (isHeader() && isPredictionHeader(m_columns[m_width - 2]));
                if (isHeader()) {
                    m_numbersSentences = m_width > 3 && lowerCase(m_columns[0]).starts_with("sent");
                    m_headedColumns = std::exchange(m_width, 0);
                    return false;
                }
                m_hasGold =
                    !m_takesOneTag &&
                    (looksLikeTag(trimmed(m_columns[m_width - 2])) || (m_takesPlainLabels && m_width > 2)) &&
                    (m_width > 2 || m_columns[0].size() > 1 || m_columns[0] == "O");
                return true;
            }
        }
        m_separator = 0;
        splitLine(line);
        m_width = line.starts_with('#') ? 0 : m_columns.size();
        if (m_width > 0) {
            throw Error(fmt::format("line {} does not end in a tag: {}", m_line, inQuotes(line)),
                        "Write a token, its gold tag and its predicted tag on each line, with tags such as O "
                        "and B-PER, and no title.");
        }
        return false;
    }

    /// As "Ann, B-PER, O" is at its spaces, which would give the type "PER,".
    bool isSplitAfterCommas() const {
        const std::string_view gold = m_columns[m_columns.size() - 2];
        return m_columns.size() > 2 && (gold.ends_with(',') || gold.ends_with(';')) &&
               looksLikeTag(gold.substr(0, gold.size() - 1));
    }

    bool isHeader() const {
        const auto isTitle = [](std::string_view name) {
            return !looksLikeTag(name) && (isPredictionHeader(name) ||
                                           isNamedAs(name, {"gold", "true", "label", "tag", "ref", "ner"}));
        };
        return isTitle(m_columns.back()) &&
               (m_columns.size() == 2 || isTitle(m_columns[m_columns.size() - 2]));
    }

    void addLine(std::string_view line) {
        if (trimmed(line).starts_with("-DOCSTART-") || line.starts_with("\"-DOCSTART-") || line.empty()) {
            return closeSentence();
        }
        if (m_width == 0 && (line.find_first_not_of(",;") == std::string::npos || !learnFrom(line))) {
            return;
        }
        splitLine(line);
        if (m_columns.empty()) {
            return closeSentence();
        }
        const bool opensSentence = std::ssize(m_tagged.predicted) == m_tagged.starts.back();
        if (opensSentence && line.starts_with('#') && (!isTag(m_columns.back()) || contains(line, " = "))) {
            return; // a comment, though # is a token too
        }
        if (m_columns.size() != m_width) {
            throw Error(fmt::format("line {} has {}, and the lines before it have {}", m_line,
                                    formatCount(std::ssize(m_columns), "column"), m_width),
                        "Give every token all its columns. A token with a space in it needs tabs between the "
                        "columns.");
        }
        if (m_numbersSentences && !m_columns[0].empty() &&
            std::exchange(m_sentenceName, m_columns[0]) != m_columns[0]) {
            closeSentence();
        }
        m_tagged.predicted.push_back(idOf(m_columns[m_width - (m_hasGold && m_isPredictionFirst ? 2 : 1)]));
        if (m_hasGold) {
            m_tagged.gold.push_back(idOf(m_columns[m_width - (m_isPredictionFirst ? 1 : 2)]));
        }
        if (m_width > (m_hasGold ? 2 : 1)) {
            m_tagged.addToken(m_columns[m_numbersSentences ? 1 : 0], " ");
        }
    }

    TagId idOf(std::string_view name) {
        name = trimmed(name);
        if (const auto known = m_ids.find(name); known != m_ids.end()) {
            return known->second;
        }
        if (!isTag(name) || names.size() == kMostTags) {
            throw Error(isTag(name) ? "it has more than the limit of " + formatCount(kMostTags, "tag")
                                    : fmt::format("line {} has {}, which is no tag", m_line, inQuotes(name)),
                        "Tags are O, or a marker and a type, such as B-PER.");
        }
        places.push_back(fmt::format("line {}", m_line));
        return m_ids[names.emplace_back(name)] = static_cast<TagId>(m_ids.size());
    }

    TaggedText& m_tagged;
    bool m_takesOneTag;
    bool m_takesPlainLabels;
    bool m_numbersSentences = false; ///< in the first column
    std::string m_sentenceName;
    std::size_t m_line = 0;
    std::size_t m_width = 0;
    std::size_t m_headedColumns = 0;
    char m_separator = 0; ///< 0 for tabs and spaces
    bool m_hasGold = false;
    bool m_isPredictionFirst = false;
    Columns m_columns;
    CsvRow m_cells;
    TextMap<TagId> m_ids;
};

/// Asks a copy, as the scheme is picked only once the tags are known.
bool isSchemeNone(Assumptions assumptions) {
    return lowerCase(assumptions.pick("scheme", {})) == "none";
}

void addGoldFrom(const TextSource& source, const Progress& progress, ConllParser& parser,
                 TaggedText& tagged) {
    TaggedText gold;
    ConllParser goldParser(gold, true, parser.takesPlainLabels());
    goldParser.parse(source, progress);
    for (std::int64_t sentence = 0; sentence < std::min(gold.size(), tagged.size()); ++sentence) {
        if (gold.textOf(sentence) != tagged.textOf(sentence)) {
            throw Error(fmt::format("its sentence {} is {}, and the predictions' is {}", sentence + 1,
                                    inQuotes(gold.textOf(sentence)), inQuotes(tagged.textOf(sentence))),
                        "Give both files the same tokens, in the same order.");
        }
    }
    if (gold.starts != tagged.starts) {
        throw Error(fmt::format("it has {}, and the predictions have {}",
                                formatCount(gold.size(), "sentence"), tagged.size()),
                    "Give both files the same tokens, in the same order.");
    }
    std::vector<TagId> ids;
    for (const std::string& name : goldParser.names) {
        ids.push_back(static_cast<TagId>(std::ranges::find(parser.names, name) - parser.names.begin()));
        if (ids.back() == parser.names.size()) {
            parser.names.push_back(name);
            parser.places.push_back(goldParser.places[ids.size() - 1] + " of the gold file");
        }
    }
    std::ranges::transform(gold.predicted, std::back_inserter(tagged.gold),
                           [&](TagId id) { return ids[id]; });
}

} // namespace

TaggedText readConll(const TextSource& source, const std::optional<TextSource>& gold,
                     Assumptions& assumptions, const Progress& progress) {
    progress.report("Reading " + Path(source.name).filename().string());
    return blaming(source.name, [&] {
        TaggedText tagged;
        ConllParser parser(tagged, gold.has_value(), isSchemeNone(assumptions));
        parser.parse(source, progress);
        if (gold) {
            blaming(gold->name, [&] { addGoldFrom(*gold, progress, parser, tagged); });
        }
        try {
            tagged.tags = makeTagSet(parser.names, assumptions,
                                     {tagged.gold.empty() ? tagged.predicted : tagged.gold, tagged.starts});
        } catch (const UnknownTag& unknown) {
            throw Error(fmt::format("{} ({})", unknown.cause(), parser.places[unknown.id]), unknown.advice());
        }
        return tagged;
    });
}

bool looksLikeConll(const Path& path) {
    const std::string suffix = lowerCase(path.extension().string());
    if (suffix.starts_with(".conll") || suffix.starts_with(".iob") || suffix == ".bio" || suffix == ".bmes") {
        return true;
    }
    try {
        std::string head = openFile(path).head(4096);
        head.resize(head.rfind('\n') + 1);
        TaggedText tagged;
        ConllParser(tagged, false).parse({path, head}, {});
        return tagged.predicted.size() > 2;
    } catch (const Error&) {
        return false;
    }
}

} // namespace loupe
