#include "core/tagging/reading/tag_file.h"

#include "core/base/failed_download.h"
#include "core/base/text.h"
#include "core/tagging/reading/conll.h"
#include "core/tagging/reading/tag_records.h"
#include "core/text/input/json_records.h"
#include "core/text/input/workbook.h"

#include <fmt/format.h>

namespace loupe {
namespace {

StoredTags readStoredTags(const TextSource& source, TagWish wish, Assumptions& assumptions,
                          const Progress& progress) {
    std::string text = source.content ? *source.content : readWholeFile(source.name, kMostTextBytes);
    refuseStandIn(std::string_view(text).substr(0, 1024));
    refuseOtherFormat(text);
    std::vector<std::string> otherSheets;
    text = decodedText(isWorkbook(text) ? sheetAsCsv(std::move(text), {}, otherSheets, progress)
                                        : std::move(text));
    const bool isJson = suffixOf(source.name).starts_with(".json") || startsWithJsonRecord(text);
    StoredTags stored = isJson ? readTagRecords(text, wish, assumptions, progress)
                               : readConll(text, wish, assumptions, progress);
    stored.closeSentence();
    if (!otherSheets.empty()) {
        throw Error("it has several sheets", "Save the one with the tags as a file of its own.");
    }
    if (stored.text.size() == 0) {
        throw Error("it has no tagged token",
                    "Write a token, its gold tag and its predicted tag on each line.");
    }
    return stored;
}

void requireSameIds(const std::vector<std::string>& gold, const std::vector<std::string>& predicted) {
    const auto [own, other] = std::ranges::mismatch(gold, predicted);
    if (own != gold.end() && other != predicted.end()) {
        throw Error(fmt::format("its record {} has the id {}, and the predictions' has {}",
                                own - gold.begin() + 1, inQuotes(*own), inQuotes(*other)),
                    "Sort both files by id.");
    }
}

void requireSameTokens(const TaggedText& gold, const TaggedText& tagged) {
    const bool haveText = !gold.tokens.empty() && !tagged.tokens.empty();
    for (std::int64_t sentence = 0; sentence < std::min(gold.size(), tagged.size()); ++sentence) {
        if (haveText ? gold.textOf(sentence) != tagged.textOf(sentence)
                     : gold.lengthOf(sentence) != tagged.lengthOf(sentence)) {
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
}

/// The names of both sides' tags, under one numbering.
class TagNames {
public:
    TagNames(const std::vector<std::string>& given, bool takesNumbers)
        : m_given(given), m_takesNumbers(takesNumbers) {}

    std::vector<TagId> renumbered(const TagColumn& column, std::string_view file) {
        std::vector<TagId> own;
        for (std::size_t id = 0; id < column.names.size(); ++id) {
            const std::string place = fmt::format("line {}{}", column.firstLines[id], file);
            const std::string name = spelt(column.names[id], place);
            own.push_back(static_cast<TagId>(std::ranges::find(names, name) - names.begin()));
            if (own.back() == names.size()) {
                names.push_back(name);
                places.push_back(place);
            }
        }
        std::vector<TagId> ids(column.ids.size());
        std::ranges::transform(column.ids, ids.begin(), [&](TagId id) { return own[id]; });
        return ids;
    }

    TagSet tagSetOf(const TaggedText& tagged, Assumptions& assumptions) const {
        try {
            return makeTagSet(names, assumptions,
                              {tagged.gold.empty() ? tagged.predicted : tagged.gold, tagged.starts});
        } catch (const UnknownTag& unknown) {
            throw Error(fmt::format("{} ({})", unknown.cause(), places[unknown.id]), unknown.advice());
        }
    }

    std::vector<std::string> names;
    std::vector<std::string> places; ///< where each first stands

private:
    std::string spelt(const std::string& name, const std::string& place) const {
        const std::optional<std::int64_t> id =
            parseInteger(name.starts_with("LABEL_") ? name.substr(6) : name);
        if (!id || (m_given.empty() && m_takesNumbers)) {
            return name;
        }
        if (*id < 0 || *id >= std::ssize(m_given)) {
            throw Error(fmt::format("{} has the tag {}, which has no name", place, printable(name)),
                        "List the names in the order of their ids, with --tags. To score each token by "
                        "itself, use --scheme none.");
        }
        return m_given[*id];
    }

    const std::vector<std::string>& m_given;
    bool m_takesNumbers;
};

/// The scheme itself is picked only once the tags are known.
bool isSchemeNone(const Assumptions& assumptions) {
    return lowerCase(assumptions.overrideOf("scheme")) == "none";
}

} // namespace

TaggedText readTagFile(const TextSource& source, const std::optional<TextSource>& gold,
                       Assumptions& assumptions, const Progress& progress,
                       const std::vector<std::string>& names) {
    progress.report("Reading " + Path(source.name).filename().string());
    return blaming(source.name, [&] {
        StoredTags stored =
            readStoredTags(source, gold ? TagWish::Predicted : TagWish::Both, assumptions, progress);
        if (gold) {
            blaming(gold->name, [&] {
                StoredTags truth = readStoredTags(*gold, TagWish::Gold, assumptions, progress);
                requireSameIds(truth.recordIds, stored.recordIds);
                requireSameTokens(truth.text, stored.text);
                stored.gold = std::move(truth.predicted);
                if (stored.text.tokens.empty()) {
                    stored.text = std::move(truth.text);
                }
            });
        }
        TaggedText tagged = std::move(stored.text);
        TagNames all(names, isSchemeNone(assumptions));
        tagged.predicted = all.renumbered(stored.predicted, "");
        tagged.gold = all.renumbered(stored.gold, gold ? " of the gold file" : "");
        tagged.tags = all.tagSetOf(tagged, assumptions);
        return tagged;
    });
}

TaggedText readAndPredict(const TextSource& gold, const std::function<TaggedText(const TaggedText&)>& predict,
                          Assumptions& assumptions, const Progress& progress,
                          const std::vector<std::string>& names) {
    return blaming(gold.name, [&] {
        const StoredTags truth = readStoredTags(gold, TagWish::Gold, assumptions, progress);
        if (truth.text.tokens.empty()) {
            throw Error("it has tags, and no words for the model to read", "Put each token before its tag.");
        }
        TagNames all(names, isSchemeNone(assumptions));
        TagNames(all).renumbered(truth.predicted, ""); // it throws now, and not after the work
        TaggedText tagged = predict(truth.text);
        for (const Tag& tag : tagged.tags.tags) {
            all.names.push_back(tag.name);
            all.places.emplace_back("the model's config");
        }
        tagged.gold = all.renumbered(truth.predicted, "");
        if (all.names.size() > tagged.tags.size()) { // the model has no scores for the gold file's other tags
            tagged.crf.reset();
            tagged.emissions.clear();
        }
        tagged.tags = all.tagSetOf(tagged, assumptions);
        return tagged;
    });
}

TagFileGlimpse glimpseTagFile(const Path& path) {
    constexpr std::size_t kHeadBytes = 1 << 15;
    const std::string suffix = suffixOf(path);
    const bool isNamedSo =
        suffix.starts_with(".conll") || suffix.starts_with(".iob") || suffix == ".bio" || suffix == ".bmes";
    try {
        std::string head = openFile(path).head(kHeadBytes);
        if (isWorkbook(head) && suffix != ".xlsx") { // as a checkpoint is
            return {isNamedSo};
        }
        if (head.size() == kHeadBytes) {
            head.resize(head.rfind('\n') + 1);
            head.resize(head.size() + (hasUtf16Mark(head) ? head.size() % 2 : 0));
        }
        Assumptions assumptions;
        const StoredTags stored = readStoredTags({path, head}, TagWish::Both, assumptions, {});
        const bool hasMarkers = std::ranges::all_of(stored.predicted.names, looksLikeTag);
        return {
            isNamedSo || stored.namesTokens || (hasMarkers && stored.predicted.ids.size() > 2),
            !stored.gold.ids.empty(),
            isPredictionTitle(std::ranges::find(assumptions.all(), "pred-column", &Assumption::name)->value),
            stored.text.textOf(0, 0, std::min<std::int64_t>(stored.text.lengthOf(0), 8))};
    } catch (const Error&) {
        return {isNamedSo};
    }
}

} // namespace loupe
