#include "core/text/input/pairing.h"

#include "core/base/text.h"
#include "core/text/input/columns.h"
#include "core/text/input/likeness.h"

#include <fmt/format.h>

#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace loupe {
namespace {

using Places = std::vector<std::uint32_t>;
using PlacesById = std::unordered_map<std::string_view, std::uint32_t>;

constexpr auto* kOrderAdvice = "To pair records by their order, use --id-column none.";

/// pandas writes whole numbers as 7.0 once a column has a gap.
std::string_view idAt(const TextColumn& ids, std::size_t place) {
    const std::string_view id = trimmed((*ids.texts.front())[place]);
    return id.ends_with(".0") ? id.substr(0, id.size() - 2) : id;
}

/// The chosen one, or one whose name leaves no doubt. In an OpenAI batch, "id" is the request's.
const TextColumn* statedIds(const ChosenText& chosen) {
    const TextFile& file = *chosen.file;
    if (chosen.columns.id == "none" || file.format == TextFormat::Lines) {
        return nullptr;
    }
    if (const TextColumn* named = file.find(dottedPath(chosen.columns.id))) {
        return named;
    }
    return file.columns.size() == 1            ? nullptr
           : file.find("custom_id") != nullptr ? file.find("custom_id")
                                               : file.find("id");
}

/// Short of the file's segments where ids repeat or are missing.
PlacesById placesOf(const TextColumn& ids) {
    PlacesById places(ids.texts.front()->size());
    for (std::uint32_t place = 0; place < ids.texts.front()->size(); ++place) {
        if (idAt(ids, place).empty() || !places.emplace(idAt(ids, place), place).second) {
            break;
        }
    }
    return places;
}

void requireOwnIds(const TextFile& file, const TextColumn& ids) {
    const PlacesById places = placesOf(ids);
    if (places.size() < file.segments) {
        const std::string_view id = idAt(ids, places.size());
        throw Error(id.empty() ? fmt::format("record {} has no {}", places.size() + 1, inQuotes(ids.name))
                               : fmt::format("the id {} is repeated, in records {} and {}", inQuotes(id),
                                             places.at(id) + 1, places.size() + 1),
                    fmt::format("Keep one record for each id. {}", kOrderAdvice), file.name);
    }
}

/// Whether the texts match better by these columns' values than by their order.
bool pairsBetter(const ChosenText& first, const TextColumn& wanted, const ChosenText& other,
                 const PlacesById& given) {
    if (other.role == TextRole::Source) { // it may be in another language
        return isNamedLikeId(wanted.name) && wanted.name != "index";
    }
    const auto textsOf = [](const ChosenText& chosen) {
        return chooseColumns(*chosen.file, chosen.role, chosen.columns).front()->texts.front();
    };
    Places places;
    for (std::size_t place = 0; place < first.file->segments; ++place) {
        places.push_back(given.at(idAt(wanted, place)));
    }
    return likenessOf(*textsOf(first), *pickedSegments(*textsOf(other), places)) >
           likenessOf(*textsOf(first), *textsOf(other));
}

/// Without stated ids, any column may serve that has a value of its own for each record, the same in both
/// files: a doc_id, a path, pandas' index. As an index may have been reset, the texts must bear it out.
std::pair<const TextColumn*, const TextColumn*> sharedIds(const ChosenText& first, const ChosenText& other) {
    if ((statedIds(first) != nullptr && statedIds(other) != nullptr) || first.columns.id == "none" ||
        !first.file->hasNames || !other.file->hasNames) {
        return {statedIds(first), statedIds(other)};
    }
    for (const TextColumn& wanted : first.file->columns) {
        for (const TextColumn& given : other.file->columns) {
            const bool isNamesake = isSameName(wanted.name, given.name);
            if ((!isNamesake && (!isNamedLikeId(wanted.name) || !isNamedLikeId(given.name))) ||
                *wanted.texts.front() == *given.texts.front()) {
                continue;
            }
            const PlacesById own = placesOf(wanted);
            const PlacesById others = own.size() == first.file->segments ? placesOf(given) : PlacesById();
            const std::size_t shared =
                std::ranges::count_if(own, [&](const auto& id) { return others.contains(id.first); });
            const bool areSame = shared == own.size() && shared == others.size();
            // Ids that only partly agree are taken, so that the first without a partner is named.
            const bool areIds =
                isNamesake && isNamedLikeId(wanted.name) && wanted.name != "index" && shared > 0;
            if (others.size() == other.file->segments &&
                (areSame ? pairsBetter(first, wanted, other, others) : areIds)) {
                return {&wanted, &given};
            }
        }
    }
    return {};
}

std::shared_ptr<const TextFile> pickedRecords(const TextFile& file, const Places& places) {
    auto picked = std::make_shared<TextFile>(file);
    picked->segments = places.size();
    for (TextColumn& column : picked->columns) {
        for (auto& texts : column.texts) {
            texts = pickedSegments(*texts, places);
        }
    }
    return picked;
}

/// Whether it had ids to go by.
bool pairWith(const ChosenText& first, ChosenText& other, std::vector<std::string>& notes) {
    const auto [wanted, given] = sharedIds(first, other);
    if (wanted == nullptr || given == nullptr) {
        return false;
    }
    const auto unpaired = [](std::string_view id, const TextFile& lacking, const TextFile& having) {
        return Error(fmt::format("it has no record with the id {}, which {} has", inQuotes(id), having.name),
                     fmt::format("Give both files the same ids. {}", kOrderAdvice), lacking.name);
    };
    PlacesById unused = placesOf(*given);
    Places places;
    for (std::size_t place = 0; place < first.file->segments; ++place) {
        const auto partner = unused.extract(idAt(*wanted, place));
        if (partner.empty()) {
            throw unpaired(idAt(*wanted, place), *other.file, *first.file);
        }
        places.push_back(partner.mapped());
    }
    const std::size_t unpairedCount = unused.size();
    if (first.file->format == TextFormat::Markup && other.file->format == TextFormat::Markup) {
        // Whole documents may have no reference.
        std::unordered_set<std::string_view> documents;
        for (const std::uint32_t place : places) {
            documents.insert(idAt(*other.file->find("doc"), place));
        }
        std::erase_if(unused, [&](const auto& id) {
            return !documents.contains(idAt(*other.file->find("doc"), id.second));
        });
    }
    if (!unused.empty()) {
        throw unpaired(std::ranges::min_element(unused, {}, &PlacesById::value_type::second)->first,
                       *first.file, *other.file);
    }
    if (unpairedCount > 0) {
        notes.push_back(fmt::format("{} of {} had no reference.",
                                    formatCount(static_cast<std::int64_t>(unpairedCount), "segment"),
                                    other.file->shortName()));
    }
    if (!std::ranges::is_sorted(places)) {
        notes.push_back(fmt::format("The records of {} were paired by {}.", other.file->shortName(),
                                    inQuotes(given->name)));
    }
    if (unpairedCount > 0 || !std::ranges::is_sorted(places)) {
        other.file = pickedRecords(*other.file, places);
    }
    return true;
}

/// WMT's test suites have none. A file of lines may cover them, or leave them out.
void keepSegmentsWithReference(std::span<ChosenText> files, std::vector<std::string>& notes) {
    const std::shared_ptr<const TextFile> whole = files.front().file;
    const TextColumn* references = whole->format == TextFormat::Markup ? whole->find("reference") : nullptr;
    Places kept;
    for (std::uint32_t place = 0; references != nullptr && place < whole->segments; ++place) {
        if (references->texts.front()->has(place)) {
            kept.push_back(place);
        }
    }
    if (references == nullptr || kept.size() == whole->segments) {
        return;
    }
    notes.push_back(
        fmt::format("Only the {} with a reference were scored.", formatCount(std::ssize(kept), "segment")));
    for (ChosenText& each : files) {
        if (each.file == whole ||
            (each.file->format == TextFormat::Lines && each.file->segments == whole->segments)) {
            each.file = pickedRecords(*each.file, kept);
        }
    }
}

} // namespace

void pairRecords(std::span<ChosenText> files, std::vector<std::string>& notes) {
    bool hasIds = false;
    for (const ChosenText& each : files) {
        if (const TextColumn* ids = statedIds(each)) {
            requireOwnIds(*each.file, *ids);
            hasIds = hasIds || isSameName(ids->name, dottedPath(each.columns.id));
        }
    }
    if (const std::string& chosen = files.front().columns.id;
        !hasIds && !chosen.empty() && chosen != "none") {
        throw Error("no file has a column " + inQuotes(chosen), "Check --id-column.");
    }
    keepSegmentsWithReference(files, notes);
    for (std::size_t index = 1; index < files.size(); ++index) {
        for (const ChosenText& earlier : files.first(index)) {
            if (earlier.file == files[index].file || pairWith(earlier, files[index], notes)) {
                break;
            }
        }
    }
}

std::shared_ptr<const TextFile> sortedById(const ChosenText& chosen) {
    const auto named = std::ranges::find_if(chosen.file->columns, isNamedLikeId, &TextColumn::name);
    const TextColumn* ids =
        statedIds(chosen) != nullptr || named == chosen.file->columns.end() ? statedIds(chosen) : &*named;
    if (ids == nullptr || chosen.columns.id == "none" || placesOf(*ids).size() < chosen.file->segments) {
        return nullptr;
    }
    std::vector<std::string> keys;
    while (keys.size() < chosen.file->segments) {
        keys.emplace_back(idAt(*ids, keys.size()));
    }
    if (std::ranges::is_sorted(keys, isNaturallyBefore)) {
        return nullptr;
    }
    Places places(keys.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, isNaturallyBefore,
                             [&](std::uint32_t place) -> const std::string& { return keys[place]; });
    return pickedRecords(*chosen.file, places);
}

} // namespace loupe
