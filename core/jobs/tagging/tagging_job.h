#pragma once

#include "core/jobs/options.h"
#include "core/tagging/tagger.h"
#include "core/tagging/tagger_comparison.h"

namespace loupe {

/// The tags come from a model, else from a file of scores, else from files of tags.
struct TaggingRequest {
    std::string model;
    std::string adapter;
    Device device = Device::Auto;
    bool runsOnce = false; ///< the model is not kept for other texts
    std::string text;      ///< a file, for the model or beside the scores
    std::string typed;     ///< for a model without one

    std::string scores;
    std::string crf;
    std::size_t best = 1;
    bool pathsOnly = false;

    std::vector<std::string> systems;
    std::string gold;
    /// These predict the gold file, or without one each of the files above.
    std::vector<std::string> scoredModels;
    BootstrapOptions bootstrap;
    std::size_t differences = 5;

    std::string tags; ///< a list or a file
    Overrides overrides;
    bool isConstrained = false;
    bool isStrict = false;
    std::string output;
    std::vector<std::string> reports; ///< of the comparison

    /// How much of a file of scores run() decodes. The JSON is decoded as it is written.
    enum class Decoding { WhatScoresNeed, Paths, Everything };
    Decoding decoding = Decoding::Everything;
    std::size_t shownSystem = 0;

    bool operator==(const TaggingRequest&) const = default;
    /// Every file that it names.
    std::vector<std::string> sources() const;
};

extern const Subcommand<TaggingRequest> kTagDecode;
extern const Subcommand<TaggingRequest> kTagRun;
extern const Subcommand<TaggingRequest> kTagScore;

/// Empty for typed text.
CommandLine commandLineOf(const TaggingRequest& request);

struct TaggingResult {
    TaggingRequest request;
    std::shared_ptr<const Tagger> tagger;
    /// Of several files, the one on show. Null if there is nothing to tag yet.
    std::shared_ptr<const TaggedText> tagged;
    /// For that text. They are as far as they got, so that a wrong guess can be put right.
    Assumptions assumptions;
    std::optional<Error> failure;

    /// Those with gold tags, and what was assumed of each.
    std::shared_ptr<const std::vector<ScoredTagger>> systems;
    std::vector<Assumptions> systemAssumptions;
    std::shared_ptr<const TaggerComparison> comparison;
    /// About the model, or about the files together.
    std::vector<std::string> warnings;
};

/// With `takePart`, a model's text of any size goes there in parts, and none is kept.
TaggingResult run(const TaggingRequest& request, const TaggingResult& earlier, const Progress& progress,
                  const std::function<void(const TaggingResult&)>& takePart = {});

/// For a file of tags that has no gold ones.
Error lacksGold(const std::string& file, const Assumptions& assumptions);

/// Writes the request's output and reports, if it has any.
void writeOutput(const TaggingResult& result, const Progress& progress);

} // namespace loupe
