#pragma once

#include "core/base/csv.h"

#include <span>

namespace loupe {

/// The rows of a file of columns, without its header, its comments and CoNLL-U's lines that are no words.
class ConllLines {
public:
    explicit ConllLines(std::string_view text);

    /// Empty without a header. CoNLL-U has those of its specification.
    const CsvRow& titles() const { return m_titles; }

    /// False at the end. It throws at a row of another width.
    bool next();
    std::span<const std::string_view> cells() const { return m_columns; }
    std::size_t number() const { return m_number; }
    /// An empty line or a document's start came before this row.
    bool followsBreak() const { return m_followsBreak; }

private:
    std::string_view takeLine();
    bool findHeader();
    void learnFrom(std::string_view line);
    void splitLine(std::string_view line);
    bool isComment(std::string_view line) const;

    std::string_view m_rest;
    std::size_t m_number = 0;
    char m_separator = ' '; ///< a space stands for runs of spaces and tabs
    std::size_t m_width = 0;
    CsvRow m_titles;
    bool m_isConllU = false;
    bool m_followsBreak = true;
    std::vector<std::string_view> m_columns;
    CsvRow m_cells;
};

} // namespace loupe
