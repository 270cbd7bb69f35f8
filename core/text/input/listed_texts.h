#pragma once

#include "core/text/input/text_file.h"

namespace loupe {

// Several texts where the format has room for one.

using TextLists = std::vector<std::shared_ptr<const Segments>>;

/// The items of a text such as ['a', "b"], as Python, NumPy and JSON print it.
std::optional<std::vector<std::string>> parsePrintedList(std::string_view text);
/// Empty if the cells are not such lists.
TextLists printedLists(const Segments& cells);

/// A line's references, parted by tabs or by |||. Empty if its tabs are text. Throws where they part
/// something else.
TextLists tabbedReferences(const Segments& lines);
/// Throws if its lines have equally many tabs, as it is then a table.
void refuseTabbedCandidates(const Segments& lines);

/// The lines between empty ones as one segment's references, if there are `count` such groups. Otherwise
/// empty.
TextLists groupedReferences(const Segments& lines, std::size_t count);

/// With each <t> sentence </t> on a line of its own. So too where <n> parts them, as PEGASUS writes. Null if
/// it has no such marks.
std::shared_ptr<const Segments> withoutSentenceMarks(const Segments& texts);

} // namespace loupe
