#include "core/jobs/tagging/tagging_files.h"

#include "core/base/name_filter.h"
#include "core/base/text.h"
#include "core/checkpoint/model_type.h"
#include "core/hub/hub.h"
#include "core/jobs/identify.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/reading/tag_file.h"
#include "core/text/input/column_names.h"

namespace loupe {
namespace {

bool isNamedLikeTagList(const Path& source) {
    const std::string name = lowerCase(source.filename().string());
    return name.starts_with("tag") || name.starts_with("label") || name.ends_with(".json");
}

/// How likely a file is to hold the gold tags of others.
enum class GoldRank { HasItsOwn, IsNamedAsSystem, Unknown, IsNamedAsSplit, IsNamedAsReference };

GoldRank goldRankOf(const Path& file) {
    static const NameFilter kSplit("^(test|dev|valid|true)|[-_](test|dev)[.][^.]*$");
    const TagFileGlimpse glimpse = glimpseTagFile(file);
    const TextRole named = roleOfFileName(file.filename().string());
    if (glimpse.hasGold) {
        return GoldRank::HasItsOwn;
    }
    if (glimpse.namesPredictions || named == TextRole::Candidate) {
        return GoldRank::IsNamedAsSystem;
    }
    if (named == TextRole::Reference) {
        return GoldRank::IsNamedAsReference;
    }
    return kSplit.matches(file.filename().string()) ? GoldRank::IsNamedAsSplit : GoldRank::Unknown;
}

/// With those that the request has already.
void addTagFiles(const std::vector<std::string>& more, TaggingRequest& request) {
    std::vector<std::string>& files = request.systems;
    if (!request.gold.empty()) {
        files.insert(files.begin(), std::exchange(request.gold, {}));
    }
    for (const std::string& file : more) {
        if (std::ranges::count(files, file) == 0) {
            files.push_back(file);
        }
    }
    const auto gold = std::ranges::max_element(files, {}, goldRankOf);
    if (files.size() > 1 && goldRankOf(*gold) != GoldRank::HasItsOwn) {
        request.gold = *gold;
        files.erase(gold);
    }
    // The newest is shown, also if it was open already.
    const auto newest = more.empty() ? files.end() : std::ranges::find(files, more.back());
    request.shownSystem =
        newest != files.end() ? newest - files.begin() : std::max<std::size_t>(files.size(), 1) - 1;
}

/// One that is known neither as a model nor as tags or scores.
void addOtherFile(const std::string& source, TaggingRequest& request) {
    if (!looksLikeText(source)) {
        std::string& role = request.scores.empty() ? request.scores : request.crf;
        role = source;
        request.model.clear();
    } else if (request.sources().empty()) {
        request.systems = {source};
    } else if (!request.systems.empty() && !isNamedLikeTagList(source)) {
        addTagFiles({source}, request);
    } else if (request.model.empty() && isNamedLikeTagList(source)) {
        request.tags = source;
    } else {
        request.text = source;
    }
}

/// Whether models and gold tags meet, given together or one after the other. The request then scores them.
bool addModelsToScore(std::vector<std::string> models, const std::vector<std::string>& tagFiles,
                      TaggingRequest& request) {
    if (models.empty() && !tagFiles.empty()) {
        // A file with predictions of its own is opened for those.
        if (std::ranges::any_of(tagFiles,
                                [](const std::string& file) { return glimpseTagFile(file).hasGold; })) {
            return false;
        }
        models = request.model.empty() ? request.scoredModels : std::vector{request.model};
    }
    const bool hasGoldOpen =
        !request.gold.empty() || !request.scoredModels.empty() ||
        (request.systems.size() == 1 && !glimpseTagFile(request.systems.front()).hasGold);
    if (models.empty() || (tagFiles.empty() && !hasGoldOpen)) {
        return false;
    }
    if (!tagFiles.empty()) {
        request = {.typed = request.typed, .isStrict = request.isStrict};
        addTagFiles(tagFiles, request);
    }
    std::ranges::copy_if(models, std::back_inserter(request.scoredModels), [&](const std::string& model) {
        return std::ranges::count(request.scoredModels, model) == 0;
    });
    request.shownSystem = request.systems.size() + request.scoredModels.size(); // the newest
    return true;
}

} // namespace

TaggingRequest requestWith(TaggingRequest open, std::vector<std::string> sources) {
    putReferencesFirst(sources);
    TaggingRequest given{.typed = open.typed, .isStrict = open.isStrict};
    std::vector<std::string> tagFiles;
    std::vector<std::string> models;
    std::vector<std::string> others;
    for (const std::string& source : sources) {
        if (isHubName(source) || looksLikeTagger(source) ||
            (isFolder(source) && !transformersTypeOf(source).empty())) {
            models.push_back(source);
        } else if (glimpseTagFile(source).isTagFile) {
            tagFiles.push_back(source);
        } else if (looksLikeScoreFile(source)) {
            given.scores = source;
        } else {
            others.push_back(source);
        }
    }
    if (addModelsToScore(models, tagFiles, open)) {
        std::ranges::for_each(others, [&](const std::string& source) { addOtherFile(source, open); });
        return open;
    }
    given.model = models.empty() ? "" : models.back();
    if (sources.size() == 1 && tagFiles.size() == 1 && !open.systems.empty() &&
        glimpseTagFile(tagFiles.front()).opening == glimpseTagFile(open.systems.front()).opening) {
        given.systems = open.systems;
        given.gold = open.gold;
        given.tags = open.tags;
    }
    addTagFiles(tagFiles, given);

    const bool addsNames = std::ranges::all_of(others, isNamedLikeTagList);
    TaggingRequest request =
        given.sources().empty() && (open.systems.empty() || addsNames) ? std::move(open) : given;
    for (const std::string& source : others) {
        addOtherFile(source, request);
    }
    return request;
}

} // namespace loupe
