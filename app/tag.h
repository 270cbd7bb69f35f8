#pragma once

#include "app/commands.h"
#include "app/terminal.h"
#include "core/base/assumptions.h"
#include "core/base/file.h"
#include "core/tagging/span_scores.h"
#include "core/tagging/spans.h"
#include "core/tagging/tagged_text.h"

namespace loupe {

/// What the tag subcommands share.
struct TagArguments {
    Overrides overrides;
    std::string output;
    bool isStrict = false;
    bool json = false;
};

void defineTagArguments(CLI::App& app, TagArguments& arguments, const char* jsonHelp);
/// Before the work.
void refuseBadOutput(const TagArguments& arguments, const std::vector<Path>& inputs);

JsonLine spanScoresJson(const TaggedText& tagged, const SpanScores& scores);
void printSpanScores(const TaggedText& tagged, const SpanScores& scores);
/// As "[Ada Lovelace](PER:98%) lived in [London](LOC:91%)", or for words "我/r 爱/v".
std::string sentenceWithSpans(const TaggedText& tagged, std::int64_t sentence, SpanMode mode,
                              std::vector<TagId> TaggedText::* side = &TaggedText::predicted);

Command defineTagDecode(CLI::App& app);
Command defineTagRun(CLI::App& app);
Command defineTagScore(CLI::App& app);

} // namespace loupe
