#include "tests/core/text/made_texts.h"

namespace loupe::test {

ChosenText textNamed(const std::string& name, const std::string& content, const ColumnChoice& columns) {
    return {std::make_shared<TextFile>(readText({name, content, TextFormat::Auto, columns})), columns};
}

Comparison compareFiles(const std::vector<Path>& candidates, const std::vector<Path>& references,
                        const CompareOptions& options) {
    const auto read = [](const std::vector<Path>& paths) {
        std::vector<ChosenText> texts(paths.size());
        std::ranges::transform(paths, texts.begin(), [](const Path& path) {
            return ChosenText{std::make_shared<TextFile>(readText({path}))};
        });
        return texts;
    };
    return compareTexts(std::make_shared<Corpus>(assembleCorpus(read(candidates), read(references))),
                        options);
}

Comparison compareLines(const std::vector<std::string>& candidates, const std::string& reference,
                        const CompareOptions& options) {
    std::vector<ChosenText> systems(candidates.size());
    for (std::size_t index = 0; index < systems.size(); ++index) {
        systems[index] = textNamed(std::string(1, static_cast<char>('A' + index)), candidates[index]);
    }
    return compareTexts(
        std::make_shared<Corpus>(assembleCorpus(systems, std::array{textNamed("ref", reference)})), options);
}

std::size_t measureNamed(const Comparison& comparison, std::string_view id) {
    const auto found = std::ranges::find(comparison.measures, id, &Measure::id);
    if (found == comparison.measures.end()) {
        throw Error("there is no measure " + std::string(id));
    }
    return found - comparison.measures.begin();
}

double scoreOf(const Comparison& comparison, std::string_view id) {
    return comparison.systems.front().scores[measureNamed(comparison, id)].value;
}

std::string randomLines(std::mt19937& random, std::size_t lines, std::size_t least, std::size_t most) {
    constexpr std::array kWords{"the", "a", "cat", "cats", "sat,", "Größe", "мир", "10-12", "mat.", "on"};
    std::string text;
    for (std::size_t line = 0; line < lines; ++line) {
        for (std::size_t words = least + random() % (most - least + 1); words > 0; --words) {
            text.append(kWords.at(random() % kWords.size())).push_back(' ');
        }
        text += '\n';
    }
    return text;
}

} // namespace loupe::test
