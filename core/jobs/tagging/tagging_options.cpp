#include "core/base/text.h"
#include "core/jobs/tagging/tagging_job.h"

namespace loupe {
namespace {

void bindSpanOptions(TaggingRequest& request, OptionTable& table) {
    Option& scheme =
        table.assumption("scheme", request.overrides, "IOB1|IOB2|IOE1|IOE2|IOBES|BILOU|BMES|IO|none",
                         "By default from the tags");
    scheme.take = [&request](const std::string& name) {
        const std::map<std::string, std::string> others{
            {"bio", "IOB2"}, {"bioes", "IOBES"}, {"bioul", "BILOU"}, {"bmeso", "BMES"}};
        const auto other = others.find(lowerCase(name));
        request.overrides["scheme"] = other == others.end() ? name : other->second;
    };
    table.flag("--strict", request.isStrict, "Drop ill-formed spans, which are otherwise repaired");
    table.text("-o,--output", request.output, "OUT.conll|.jsonl|.html", "The tagged sentences");
}

void bindCrfOptions(TaggingRequest& request, OptionTable& table) {
    table.flag("--constrain", request.isConstrained, "Allow only the scheme's moves");
    table.assumption("layout", request.overrides, "pytorch-crf|allennlp|flair|paddle",
                     "How the CRF's transitions are stored");
    table.assumption("direction", request.overrides, "from-to|to-from", "The axes of a square matrix");
}

void bindDecodeOptions(TaggingRequest& request, OptionTable& table) {
    table
        .text("SCORES", request.scores, "",
              "Emissions with their transitions, or decoded tag ids, in any checkpoint format")
        .required();
    table.text("--tags", request.tags, "A,B,...|FILE", "Their names, in the order of their ids");
    table.text("--crf", request.crf, "FILE", "A checkpoint with the transitions, if SCORES has none");
    table.text("--text", request.text, "FILE",
               "A line for each sequence, with a word or a character for each step");
    table.number("--best", request.best, 1, 1000, "List this many paths for each sequence");
    table.flag("--paths-only", request.pathsOnly, "Leave out log Z, the marginals and the JSON's spans");
    bindCrfOptions(request, table);
    table.assumption("first-axis", request.overrides, "batch|time", "What the first axis counts");
    table.assumption("ends", request.overrides, "text|special",
                     "Whether each sequence's first and last step are special tokens, to drop");
    bindSpanOptions(request, table);
}

void bindRunOptions(TaggingRequest& request, OptionTable& table) {
    table
        .text("MODEL", request.model, "",
              "The folder of a token classifier or of a LAC model, or hf:ORG/NAME")
        .required();
    table.text("TEXT", request.text, "", "A file with a text on each line; - for standard input").required();
    table.text("--adapter", request.adapter, "ADAPTER", kAdapterHelp);
    bindCrfOptions(request, table);
    table.enumChoice("--device", request.device, kDeviceNames, kDeviceHelp);
    bindSpanOptions(request, table);
}

void bindScoreOptions(TaggingRequest& request, OptionTable& table) {
    table
        .texts("FILE", request.systems, "",
               "A system's tags: columns, CoNLL-U or JSONL; - for standard input. Several are compared")
        .required();
    table.text("--gold", request.gold, "FILE", "The gold tags, if they are in a file of their own");
    table.texts("--model", request.scoredModels, "MODEL",
                "A token classifier that predicts the tags, so that FILE holds the gold ones. Give it twice "
                "to compare two");
    table.text("--adapter", request.adapter, "ADAPTER", "A LoRA adapter to put on the last --model");
    table.enumChoice("--device", request.device, kDeviceNames, kDeviceHelp);
    table.assumption("gold-column", request.overrides, "NAME|N", "Where the gold tags are");
    table.assumption("pred-column", request.overrides, "NAME|N", "Where the predicted tags are");
    table.text("--tags", request.tags, "A,B,...|FILE",
               "The names of tags that stand as numbers, in their order");
    table
        .number("--bootstrap", request.bootstrap.resamples, 1, 1'000'000,
                "Resamples, to test each file against the first")
        .withDefault();
    table.number("--seed", request.bootstrap.seed, 0, UINT32_MAX, "Of the resamples").withDefault();
    table
        .number("--differences", request.differences, 0, INT64_MAX,
                "How many sentences to list in which two files differ")
        .withDefault();
    table.texts("--report", request.reports, "OUT.html|.csv",
                "The comparison: a page with the verdict and the sentences that differ, or the scores");
    bindSpanOptions(request, table);
}

} // namespace

const Subcommand<TaggingRequest> kTagDecode{
    "tag decode", "Decode saved emissions and transitions, or tag ids, into spans", bindDecodeOptions};
const Subcommand<TaggingRequest> kTagRun{"tag run", "Tag or segment text with a model", bindRunOptions};
const Subcommand<TaggingRequest> kTagScore{
    "tag score", "Score predicted spans against gold ones, as seqeval does", bindScoreOptions};

} // namespace loupe
