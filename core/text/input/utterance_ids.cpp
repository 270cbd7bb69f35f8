#include "core/text/input/utterance_ids.h"

#include "core/base/text.h"

#include <unordered_set>

namespace loupe {
namespace {

std::string_view firstWordOf(std::string_view line) {
    return line.substr(0, line.find_first_of(" \t"));
}

/// Empty unless each line has one of its own. A list's "1." is none, and nor is a date.
std::unordered_set<std::string_view> utteranceIdsOf(const TextFile& file) {
    std::unordered_set<std::string_view> ids;
    for (std::size_t line = 0; line < file.segments && file.format == TextFormat::Lines && !file.isVerbatim;
         ++line) {
        const std::string_view word = firstWordOf((*file.columns[0].texts[0])[line]);
        const bool hasDigit = word.find_first_of("0123456789") != std::string_view::npos;
        const bool isCompound = word.find_first_not_of("0123456789.,:/()-") != std::string_view::npos ||
                                (word.size() > 10 && contains(word, "-"));
        if (!hasDigit || !isCompound || !ids.insert(word).second) {
            return {};
        }
    }
    return ids;
}

std::shared_ptr<const TextFile> withIdColumn(const TextFile& lines) {
    auto file = std::make_shared<TextFile>(lines);
    file->format = TextFormat::Tsv;
    file->hasNames = true;
    file->columns = {{"id", {std::make_shared<Segments>()}}, {"text", {std::make_shared<Segments>()}}};
    for (const std::string_view line : linesOf(lines)) {
        file->columns[0].texts[0]->add(firstWordOf(line));
        file->columns[1].texts[0]->add(trimmed(line.substr(firstWordOf(line).size())));
    }
    return file;
}

} // namespace

void takeUtteranceIdsApart(std::span<ChosenText> files, std::vector<std::string>& notes) {
    constexpr std::size_t kFewestTellingLines = 3;
    const std::unordered_set<std::string_view> ids = utteranceIdsOf(*files.front().file);
    const auto hasThem = [&](const ChosenText& each) {
        return 2 * std::ranges::count_if(utteranceIdsOf(*each.file),
                                         [&](std::string_view id) { return ids.contains(id); }) >
               std::ssize(ids);
    };
    if (ids.size() < kFewestTellingLines || files.size() < 2 || !std::ranges::all_of(files, hasThem)) {
        return;
    }
    for (ChosenText& each : files) {
        each.file = withIdColumn(*each.file);
    }
    notes.emplace_back("The first word of each line was taken as its id.");
}

} // namespace loupe
