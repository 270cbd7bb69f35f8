#include "core/jobs/batch/batch_job.h"

namespace loupe {
namespace {

constexpr const char* kVocabularyHelp =
    "A token on each line, a tokenizer.json, a model's folder, or hf:ORG/NAME";

void bindModelOptions(BatchRequest& request, OptionTable& table) {
    table.text("--vocab", request.vocabulary, "FILE|MODEL", kVocabularyHelp);
    table.text("--model", request.model, "MODEL",
               "A text model, for each token's loss. It brings its vocabulary");
    table.text("--adapter", request.adapter, "ADAPTER", kAdapterHelp);
    table.enumChoice("--device", request.device, kDeviceNames, kDeviceHelp);
}

void bindCheckOptions(BatchRequest& request, OptionTable& table) {
    request.isBuilding = false;
    Overrides& overrides = request.overrides;
    table.texts("FILE", request.saved, "", "A saved batch, a list of batches or samples, or a folder of them")
        .required();
    bindModelOptions(request, table);
    table.beginGroup("What the file does not tell");
    for (const char* role : {"ids", "mask", "labels", "loss-mask", "positions", "lengths", "offsets"}) {
        table.assumption(role, overrides, "NAME|none", "The tensor that has this role");
    }
    table.assumption("attention", overrides, "NAME|none", "The [T, T] mask");
    table.assumption("pad-id", overrides, "N|none", "The id that fills the rows");
    table.assumption("pad-side", overrides, "left|right|none", "Where it lies");
    table.assumption("polarity", overrides, "1-keeps|1-hides|additive", "What the mask's values mean");
    table.assumption("attention-polarity", overrides, "1-keeps|1-hides|additive",
                     "The same for a [T, T] mask beside it");
    table.assumption("first-axis", overrides, "batch|time", "What the first axis of the ids counts");
    table.assumption("ignored-label", overrides, "N", "The label that has no loss");
}

void bindCollating(BuildOptions& options, OptionTable& table) {
    table.beginGroup("Batches");
    table.number("--batch-size", options.batchSize, 1, kMostBatchCells, "Rows in a batch").withDefault();
    table.choice("--pad-side", options.padSide, {{"left", PadSide::Left}, {"right", PadSide::Right}},
                 "By default that of the records' own padding, else right");
    table.number("--max-length", options.maxLength, 1, kMostBatchCells,
                 "Cut each text so that it fits, with its special tokens");
    table.number("--pad-to-multiple", options.multiple, 1, kMostBatchCells, "Round each batch's width up");
    table.text("--pad,--pad-id", options.pad, "TOKEN|ID",
               "By default the records' own, else the vocabulary's, else its EOS, else 0");
    table.text("--bos", options.bos, "TOKEN|ID|none", "Opens each row, in place of what the tokenizer adds");
    table.text("--eos", options.eos, "TOKEN|ID|none", "Closes each row, in place of what the tokenizer adds");
    table.text("--prefix", options.prefix, "TEXT", "Tokens or ids after BOS, with spaces between");
    table.flag("--eos-first", options.movesEosToFront,
               "Make a decoder's input, with the unmoved rows as labels");
    table.flag("--positions", options.addsPositions, "Add position_ids");
    table.flag("--time-major", options.isTimeMajor, "Give tensors as [T, B]");
    table.flag("--sort", options.sortsByLength, "Put the longest first");
}

void bindBuildOptions(BatchRequest& request, OptionTable& table) {
    request.isBuilding = true;
    table
        .texts("TEXT", request.inputs, "",
               "Text, ids or chats as lines, JSONL or a table; saved samples; or WAV files. - for standard "
               "input")
        .required();
    bindModelOptions(request, table);
    table.flag("--chat", request.isChat, "Put prompts and completions through the chat template too");
    table.text("--column", request.column, "NAME|N", "The column or field to read");
    table.assumption("input", request.inputOverrides, "text|ids", "What the lines hold");
    bindCollating(request.options, table);
    table.beginGroup("Output");
    table.text("-o,--output", request.output, "OUT.pt", "The batch as a dict, or several as a list");
    table.flag("--offsets", request.keepsSpans, "Add each token's place in its text to the JSON");
    table.flag("--report", request.reportsOnly,
               "Print only the lengths and the padding of the whole data set");
}

} // namespace

const Subcommand<BatchRequest> kBatchCheck{"batch check", "Find what is wrong with saved batches",
                                           bindCheckOptions};
const Subcommand<BatchRequest> kBatchBuild{"batch build", "Tokenize and pad text, and measure the padding",
                                           bindBuildOptions};

} // namespace loupe
