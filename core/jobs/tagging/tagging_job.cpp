#include "core/jobs/tagging/tagging_job.h"

#include "core/base/lists.h"
#include "core/base/output_file.h"
#include "core/base/text.h"
#include "core/jobs/text_model_source.h"
#include "core/jobs/text_source.h"
#include "core/tagging/exports.h"
#include "core/tagging/reading/score_file.h"
#include "core/tagging/reading/tag_file.h"
#include "core/tagging/reading/tag_list.h"

namespace loupe {
namespace {

/// Keeps memory flat, as every character has a score for each tag.
constexpr std::size_t kBytesTaggedAtOnce = 200'000;
constexpr std::size_t kMostBytesKeptTagged = 8 << 20;

using TakeTagged = std::function<void(const TaggingResult&)>;

/// Whether two requests read the same tags in the same way.
bool readsAlike(TaggingRequest request, const TaggingRequest& other) {
    request.isStrict = other.isStrict;
    request.shownSystem = other.shownSystem;
    return request == other;
}

TextSource textToTag(TaggingResult& result, const Progress& progress) {
    const std::string& name = result.request.text;
    TextSource source = name.empty() ? TextSource{"the text", result.request.typed}
                                     : fileOrSentence(name, progress, result.warnings);
    source.format = TextFormat::Lines;
    return source;
}

void tagWithModel(TaggingResult& result, const Progress& progress, const TakeTagged& takePart) {
    const TaggingRequest& request = result.request;
    const TextFile file = readText(textToTag(result, progress), progress);
    const std::vector<std::string_view> lines = linesOf(file);
    if (!takePart && std::cmp_greater(lines.back().end() - lines.front().begin(), kMostBytesKeptTagged)) {
        throw Error("it has more than the window's limit of " + formatBytes(kMostBytesKeptTagged),
                    "Open a part of it, or use tag run.", file.name);
    }
    const std::size_t partBytes = takePart && request.output.empty() ? kBytesTaggedAtOnce : SIZE_MAX;
    for (auto first = lines.begin(), last = first; first != lines.end(); first = last) {
        for (std::size_t bytes = 0; last != lines.end() && bytes < partBytes; ++last) {
            bytes += last->size();
        }
        result.assumptions = Assumptions(request.overrides);
        result.tagged = std::make_shared<const TaggedText>(
            runTagger(*result.tagger, {first, last}, request.isConstrained, result.assumptions, progress));
        if (takePart) {
            takePart(result);
            result.tagged.reset();
        }
    }
}

void decodeScores(TaggingResult& result, const Progress& progress) {
    using enum TaggingRequest::Decoding;
    const TaggingRequest& request = result.request;
    TaggedText tagged =
        readScoreFile(request.scores, {request.tags, request.crf, request.text, request.isConstrained},
                      result.assumptions, progress);
    const bool isExported = !request.output.empty();
    if (tagged.crf && (request.decoding != WhatScoresNeed || isExported || !tagged.gold.empty())) {
        const bool showsConfidence = request.decoding == Everything || isExported || !tagged.tokens.empty();
        blaming(request.scores, [&] { decodeAll(tagged, showsConfidence && !request.pathsOnly, progress); });
    }
    result.tagged = std::make_shared<const TaggedText>(std::move(tagged));
}

/// A model that was saved without its tags' names takes those of the request.
Tagger openScoredModel(const std::string& name, const std::vector<std::string>& tags, TaggingResult& result,
                       const Progress& progress) {
    const TaggingRequest& request = result.request;
    const std::string adapter = &name == &request.scoredModels.back() ? request.adapter : "";
    const TextModelSource source = locateTextModel(name, adapter, progress, result.warnings);
    progress.report("Loading the model");
    Tagger tagger = openTagger(source, request.device, progress);
    if (tagger.tagNames.front() == "LABEL_0") {
        if (tags.size() != tagger.tagNames.size()) {
            throw Error(fmt::format("its {} have no names", formatCount(std::ssize(tagger.tagNames), "tag")),
                        "List them in the order of their ids, with --tags.", name)
                .mendedBy("--tags");
        }
        tagger.tagNames = tags;
    }
    append(result.warnings, std::exchange(tagger.warnings, {}));
    return tagger;
}

void addModelSystems(const std::vector<TextSource>& golds, const std::vector<std::string>& tags,
                     TaggingResult& result, std::vector<ScoredTagger>& systems, const Progress& progress) {
    const TaggingRequest& request = result.request;
    for (const std::string& model : request.scoredModels) {
        const Tagger tagger = openScoredModel(model, tags, result, progress);
        const auto predict = [&](const TaggedText& words) {
            Assumptions own(request.overrides);
            return runTagger(tagger, words, request.isConstrained, own, progress);
        };
        for (const TextSource& gold : golds) {
            result.assumptions = Assumptions(request.overrides);
            systems.push_back({.tagged = std::make_shared<const TaggedText>(
                                   readAndPredict(gold, predict, result.assumptions, progress, tags)),
                               .file = gold.name,
                               .model = model});
            result.systemAssumptions.push_back(result.assumptions);
        }
    }
}

void nameSystems(const TaggingRequest& request, std::vector<ScoredTagger>& systems) {
    const bool filesDiffer = request.gold.empty() && request.systems.size() > 1;
    std::vector<std::string> sources;
    for (const ScoredTagger& system : systems) {
        const std::string model = Path(system.model + '/').lexically_normal().parent_path();
        const bool isByFile = system.model.empty() || (filesDiffer && request.scoredModels.size() == 1);
        sources.push_back(isByFile ? system.file : filesDiffer ? model + '/' + system.file : model);
    }
    for (std::size_t place = 0; const std::string& name : taggerNames(sources)) {
        systems[place++].name = name;
    }
    if (!request.adapter.empty() && !request.scoredModels.empty()) {
        const auto tagged =
            std::ranges::count_if(systems, [](const auto& each) { return !each.model.empty(); });
        for (ScoredTagger& system : std::span(systems).last(tagged / request.scoredModels.size())) {
            system.name += " with its adapter";
        }
    }
}

std::vector<ScoredTagger> readSystems(TaggingResult& result, const Progress& progress) {
    const TaggingRequest& request = result.request;
    if (!request.adapter.empty() && request.scoredModels.empty()) {
        throw Error("there is no model to put it on", "Name its base with --model.", request.adapter);
    }
    const auto gold =
        request.gold.empty() ? std::nullopt : std::optional(textSourceFor(request.gold, progress));
    const std::vector<std::string> tags =
        request.tags.empty() ? std::vector<std::string>() : readTagList(request.tags);
    std::vector<ScoredTagger> systems;
    std::vector<TextSource> golds = gold ? std::vector{*gold} : std::vector<TextSource>();
    for (const std::string& file : request.systems) {
        if (!gold && !request.scoredModels.empty()) {
            golds.push_back(textSourceFor(file, progress));
            continue;
        }
        result.assumptions = Assumptions(request.overrides);
        systems.push_back({.tagged = std::make_shared<const TaggedText>(readTagFile(
                               textSourceFor(file, progress), gold, result.assumptions, progress, tags)),
                           .file = file});
        result.systemAssumptions.push_back(result.assumptions);
        if (systems.back().tagged->gold.empty() && request.systems.size() > 1) {
            throw lacksGold(file, result.assumptions);
        }
    }
    addModelSystems(golds, tags, result, systems, progress);
    nameSystems(request, systems);
    return systems;
}

void scoreSystems(TaggingResult& result, const TaggingResult& earlier, const Progress& progress) {
    const TaggingRequest& request = result.request;
    const bool areRead = earlier.systems && readsAlike(request, earlier.request);
    if (areRead) {
        result.systemAssumptions = earlier.systemAssumptions;
    }
    if (areRead && request.isStrict == earlier.request.isStrict) {
        result.systems = earlier.systems;
        result.comparison = earlier.comparison;
        result.warnings = earlier.warnings;
    } else {
        std::vector<ScoredTagger> systems = areRead ? *earlier.systems : readSystems(result, progress);
        if (systems.front().tagged->gold.empty()) {
            result.tagged = systems.front().tagged;
            return;
        }
        for (ScoredTagger& system : systems) {
            system.scores = scoreSpans(*system.tagged, request.isStrict, progress);
        }
        if (const std::string why = whyNotComparable(systems); !why.empty()) {
            if (request.scoredModels.size() != 1 ||
                !request.gold.empty()) { // one model may well be given several sets
                result.warnings.push_back(why);
            }
        } else if (systems.size() > 1) {
            result.comparison =
                std::make_shared<TaggerComparison>(compareTaggers(systems, request.bootstrap, progress));
            append(result.warnings, result.comparison->warnings);
        }
        result.systems = std::make_shared<std::vector<ScoredTagger>>(std::move(systems));
    }
    result.request.shownSystem = std::min(request.shownSystem, result.systems->size() - 1);
    result.tagged = result.systems->at(result.request.shownSystem).tagged;
    result.assumptions = result.systemAssumptions.at(result.request.shownSystem);
}

void refuseBadOutput(const TaggingResult& result) {
    const TaggingRequest& request = result.request;
    std::vector<Path> inputs = result.tagger ? result.tagger->files : std::vector<Path>();
    append(inputs, request.sources());
    for (const std::string& report : request.reports) {
        refuseToOverwrite(inputs, {report});
        if (suffixOf(report) != ".html" && suffixOf(report) != ".csv") {
            throw Error("its name does not tell the format", "End it in .html or .csv.", report);
        }
    }
    if (request.output.empty()) {
        return;
    }
    refuseToOverwrite(inputs, {request.output});
    refuseTaggingOutput(request.output);
    if (request.systems.size() + request.scoredModels.size() >
        (request.gold.empty() && !request.scoredModels.empty() ? 2 : 1)) {
        throw Error("it holds the sentences of one file", "Export each file by itself.", request.output);
    }
}

} // namespace

std::vector<std::string> TaggingRequest::sources() const {
    std::vector<std::string> all{gold};
    append(all, systems);
    append(all, scoredModels);
    all.insert(all.end(), {scores, model, adapter, crf, isFile(tags) ? tags : "", text});
    std::erase(all, "");
    return all;
}

CommandLine commandLineOf(const TaggingRequest& request) {
    if (!request.model.empty()) {
        return commandLineOf(kTagRun, request);
    }
    return commandLineOf(request.scores.empty() ? kTagScore : kTagDecode, request);
}

Error lacksGold(const std::string& file, const Assumptions& assumptions) {
    return Error("it lacks either gold or predicted tags: " +
                     std::ranges::find(assumptions.all(), "gold-column", &Assumption::name)->reason,
                 "Name the gold file with --gold, or choose with --gold-column and --pred-column.", file)
        .mendedBy("--gold");
}

TaggingResult run(const TaggingRequest& request, const TaggingResult& earlier, const Progress& progress,
                  const std::function<void(const TaggingResult&)>& takePart) {
    TaggingResult result{.request = request, .assumptions = Assumptions(request.overrides)};
    if (earlier.tagger && request.model == earlier.request.model &&
        request.adapter == earlier.request.adapter && request.device == earlier.request.device) {
        result.tagger = earlier.tagger;
    } else if (!request.model.empty()) {
        const TextModelSource source =
            locateTextModel(request.model, request.adapter, progress, result.warnings);
        progress.report("Loading the model");
        const double tokens = request.runsOnce ? tokensInFile(request.text) : INFINITY;
        result.tagger = std::make_shared<Tagger>(
            openTagger(source, deviceForTokens(request.device, source, tokens), progress));
    }
    refuseBadOutput(result);
    try {
        if (!result.tagger && request.scores.empty()) {
            if (!request.systems.empty()) {
                scoreSystems(result, earlier, progress);
            }
        } else if (earlier.tagged && readsAlike(request, earlier.request)) {
            result.tagged = earlier.tagged;
            result.assumptions = earlier.assumptions;
        } else if (!result.tagger) {
            decodeScores(result, progress);
        } else if (!request.text.empty() || !trimmed(request.typed).empty()) {
            tagWithModel(result, progress, takePart);
        }
    } catch (const Error& error) {
        result.failure = error;
    }
    return result;
}

void writeOutput(const TaggingResult& result, const Progress& progress) {
    for (const std::string& report : result.request.reports) {
        if (!result.comparison) {
            throw Error("there is no comparison to report",
                        "Give two or more systems that have the same sentences and gold tags.", report);
        }
        const std::vector<ScoredTagger>& systems = *result.systems;
        writeFile(report, suffixOf(report) == ".csv" ? csvOfRows(comparisonRows(systems, *result.comparison))
                                                     : comparisonPage(systems, *result.comparison,
                                                                      systems.front().scores.mode, progress));
    }
    if (!result.request.output.empty()) {
        exportTagging(reviewTagging(result.tagged, result.request.isStrict, progress), {},
                      result.request.output, progress);
    }
}

} // namespace loupe
