#include "core/batch/building/data_set.h"

#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "core/batch/building/answers.h"
#include "core/batch/building/id_lists.h"
#include "core/batch/building/id_records.h"
#include "core/batch/building/sounds.h"
#include "core/batch/reading/field_names.h"
#include "core/batch/reading/roles.h"
#include "core/batch/reading/saved_batches.h"
#include "core/chat/examples.h"
#include "core/tensor/in_memory.h"
#include "core/text/input/columns.h"
#include "core/text/input/workbook.h"

#include <fmt/ranges.h>

#include <atomic>

namespace loupe {
namespace {

constexpr std::array kTextColumnNames{"text", "sentence", "content"};
constexpr std::size_t kTextsInRun = 20'000;

const Segments& chosenTexts(const TextFile& file, const std::string& name) {
    const auto isWanted = [&](const TextColumn& column) {
        return name.empty()
                   ? file.columns.size() == 1 ||
                         std::ranges::any_of(kTextColumnNames, std::bind_front(isSameName, column.name))
                   : isSameName(column.name, name) ||
                         (file.isTable() && parseInteger(name) == &column - file.columns.data() + 1);
    };
    const auto column = std::ranges::find_if(file.columns, isWanted);
    if (column == file.columns.end()) {
        std::vector<std::string> names;
        std::ranges::transform(file.columns, std::back_inserter(names),
                               [](const TextColumn& each) { return inQuotes(each.name); });
        throw Error(
            name.empty() ? "its names do not tell which column holds the text"
                         : "it has no column " + inQuotes(name),
            fmt::format("Choose with --column. It has {}.{}", fmt::join(names, ", "),
                        name.empty() ? " To train on answers, name two of them prompt and completion." : ""));
    }
    if (!column->fault.empty() || column->texts.size() > 1) {
        throw Error(column->fault.empty() ? inQuotes(column->name) + " holds lists of words" : column->fault,
                    "Give each record one text, or a list of ids named input_ids.");
    }
    return *column->texts.front();
}

std::shared_ptr<const SubwordTokenizer> vocabularyOfWords(const Segments& texts, const Progress& progress) {
    Vocabulary vocabulary;
    for (const char* special : {"<pad>", "<unk>", "<s>", "</s>"}) {
        vocabulary.add(special, vocabulary.size());
    }
    for (std::size_t index = 0; index < texts.size(); ++index) {
        progress.throwIfCancelled();
        forEachSpacedWord(texts[index], [&](std::string_view word) {
            if (vocabulary.find(word) == kNoToken) {
                vocabulary.add(std::string(word), vocabulary.size());
            }
        });
    }
    return wholeWordTokenizer(std::move(vocabulary));
}

DataSet encodeRun(const Segments& texts, std::size_t begin, std::size_t end, CachingTokenizer& caching,
                  bool keepsSpans) {
    DataSet run;
    for (std::size_t index = begin; index < end; ++index) {
        if (trimmed(texts[index]).empty()) {
            continue;
        }
        for (const Token& token : caching.tokenize(texts.verbatim(index))) {
            run.ids.push_back(token.id);
            if (keepsSpans) {
                run.spans.push_back(token.span);
            }
        }
        run.close(index + 1);
    }
    return run;
}

void appendRun(const DataSet& run, DataSet& data) {
    for (const std::int64_t end : std::span(run.starts).subspan(1)) {
        data.starts.push_back(std::ssize(data.ids) + end);
    }
    append(data.ids, run.ids);
    append(data.spans, run.spans);
    append(data.lines, run.lines);
}

void encodeTexts(const Segments& texts, const DataOptions& options, const Progress& progress, DataSet& data) {
    data.isText = true;
    data.tokenizer = options.tokenizer ? options.tokenizer : vocabularyOfWords(texts, progress);
    const std::size_t runLength = std::clamp<std::size_t>(texts.size() / 16, 1, kTextsInRun);
    std::vector<DataSet> runs((texts.size() + runLength - 1) / runLength);
    Tally tally(progress, "Tokenizing", runs.size());
    std::atomic<std::size_t> next = 0;
    parallelFor(std::min<std::size_t>(runs.size(), std::max(1U, std::thread::hardware_concurrency())),
                [&](std::size_t) {
                    CachingTokenizer caching(*data.tokenizer); // kept, for the words that it knows
                    for (std::size_t run = next++; run < runs.size(); run = next++) {
                        runs[run] =
                            encodeRun(texts, run * runLength, std::min(texts.size(), (run + 1) * runLength),
                                      caching, options.keepsSpans);
                        tally.add(1);
                    }
                });
    for (DataSet& run : runs) {
        appendRun(std::exchange(run, {}), data);
    }
    if (const std::int64_t skipped = data.size() == 0 ? 0 : data.lines.back() - data.size(); skipped > 0) {
        data.warnings.push_back(formatCount(skipped, "empty text was", "empty texts were") + " left out.");
    }
    const std::int64_t unknown = std::ranges::count(data.ids, data.tokenizer->vocabulary.unknown);
    if (unknown * 5 > std::ssize(data.ids)) {
        data.warnings.push_back(
            fmt::format("{:.0f}% of the tokens are not in the vocabulary. Check that it suits the text, and "
                        "its letter case.",
                        100.0 * static_cast<double>(unknown) / static_cast<double>(data.ids.size())));
    }
}

RecordField fieldOfSample(const NamedTensor& field) {
    const StoredTensor& tensor = *field.tensor;
    const bool isWhole = squeezed(tensor.shape).size() < 2 &&
                         (!isFloating(tensor) || (contains(field.name, "mask") && holdsOnlyFlags(tensor)));
    RecordField read{.name = field.name, .isList = !tensor.shape.empty(), .isWhole = isWhole};
    for (const double value : isWhole ? readReals<double>(tensor) : std::vector<double>()) {
        read.values.push_back(static_cast<std::int64_t>(std::clamp(value, -1e18, 1e18)));
    }
    return read;
}

void readSavedSamples(const Path& path, const std::string& column, const Progress& progress, DataSet& data) {
    IdRecords records(data);
    for (const SavedBatch& sample : openSamples(path, progress)) {
        const NamedTensor* ids = column.empty() ? likeliestSequences(sample.fields) : nullptr;
        std::vector<RecordField> others;
        for (const NamedTensor& field : sample.fields) {
            ids = ids == nullptr && isSameName(field.name, column) ? &field : ids;
            if (&field != ids) {
                others.push_back(fieldOfSample(field));
            }
        }
        if (ids == nullptr) {
            throw Error(fmt::format("{} has no field {}", sample.name, inQuotes(column)), "Check --column.");
        }
        records.add(fieldOfSample(*ids), others, data.size() + 1, sample.name);
    }
    records.finish();
    if (data.size() == 0) {
        throw Error("it holds no list of samples with ids",
                    "For a batch that is collated already, use batch check.");
    }
}

/// Empty unless there is a whole number for each text.
Integers classesIn(const TextColumn& column, const DataSet& data) {
    Integers classes;
    for (const std::uint32_t line : data.lines) {
        const auto label = parseInteger(trimmed((*column.texts.front())[line - 1]));
        if (!label) {
            return {};
        }
        classes.push_back(*label);
    }
    return classes;
}

void keepClassLabels(const TextFile& file, DataSet& data) {
    std::vector<const TextColumn*> columns;
    for (const TextColumn& column : file.columns) {
        if (isLabelsName(column.name)) {
            const bool isUsual = isOneOf(lowerCase(column.name), "label labels");
            columns.insert(isUsual ? columns.begin() : columns.end(), &column);
        }
    }
    for (const TextColumn* column : columns) {
        if (data.labelForm == LabelForm::Class) {
            data.warnings.push_back(fmt::format("Left out of the batches: {}.", inQuotes(column->name)));
        } else if (Integers classes = classesIn(*column, data); classes.empty()) {
            data.warnings.push_back(
                fmt::format("Left out of the batches: {}, which is not a whole number for each text.",
                            inQuotes(column->name)));
        } else {
            data.labelForm = LabelForm::Class;
            data.labels = std::move(classes);
            data.labelStarts = evenStarts(data.size(), 1);
        }
    }
}

void readTextOrIds(TextSource source, const DataOptions& options, const Progress& progress, DataSet& data) {
    if (!source.content) {
        source.content = readWholeFile(source.name, kMostTextBytes);
    }
    if (hasUtf16Mark(*source.content) || (!contains(*source.content, "\n") && !isWorkbook(*source.content))) {
        source.content = decodedText(std::move(*source.content));
    }
    const std::string_view content =
        std::string_view(*source.content).substr(source.content->starts_with("\xEF\xBB\xBF") ? 3 : 0);
    Assumptions assumptions(options.overrides);
    const bool isIds = startsWithIds(content, options.column);
    const std::string input =
        assumptions.pick("input",
                         guessed(isIds ? "ids" : "text",
                                 isIds ? "its first lines hold only ids" : "its first lines hold words"),
                         {"text", "ids"});
    if (isIds && !assumptions.isOverridden("input") && options.tokenizer &&
        !contains(content.substr(0, 16), "{")) {
        data.warnings.emplace_back("The lines were read as ids. If they are words, use --input text.");
    }
    if (input == "ids") {
        return readIdLists(content, options.column, progress, data);
    }
    DataOptions asChats = options;
    asChats.isChat = true;
    const bool recordsHaveAnswers = options.column.empty() && holdsAnswers(content, asChats);
    if (recordsHaveAnswers && holdsAnswers(content, options)) {
        return readAnswers(checkedUtf8(std::move(*source.content)), options, progress, data);
    }
    source.columns.candidates =
        options.column.empty() ? std::vector<std::string>(kTextColumnNames.begin(), kTextColumnNames.end())
                               : std::vector{options.column};
    const TextFile file = readText(source, progress);
    source.content.reset();
    data.warnings = file.warnings;
    const bool rowsHaveAnswers =
        options.column.empty() && file.isTable() && holdsAnswers(recordsOfTable(file, 1), asChats);
    if (rowsHaveAnswers && holdsAnswers(recordsOfTable(file, 1), options)) {
        return readAnswers(recordsOfTable(file), options, progress, data);
    }
    if (options.isChat) {
        throw Error("it holds plain texts, and a chat needs a prompt and its answer", "Leave --chat out.");
    }
    if (file.format == TextFormat::Lines && !options.column.empty()) {
        throw Error("a column was chosen, but the file was read as plain lines",
                    "Name it .csv, .tsv or .jsonl.");
    }
    if (recordsHaveAnswers || rowsHaveAnswers) {
        data.warnings.emplace_back("Only each record's text is read, and its prompt and answer are left out. "
                                   "For labels on the answers, use --chat.");
    }
    encodeTexts(chosenTexts(file, options.column), options, progress, data);
    keepClassLabels(file, data);
}

bool isNamedLikeSamples(const TextSource& source) {
    return !source.content && isOneOf(suffixOf(source.name), ".pt .pth .pkl");
}

} // namespace

void DataSet::close(std::size_t line) {
    if (std::ssize(ids) > starts.back()) {
        starts.push_back(std::ssize(ids));
        lines.push_back(static_cast<std::uint32_t>(line));
    }
}

std::pair<std::int64_t, std::int64_t> DataSet::keptExtent(std::int64_t sequence) const {
    std::int64_t begin = starts[sequence];
    std::int64_t end = starts[sequence + 1];
    while (!kept.empty() && begin + 1 < end && kept[end - 1] == 0) {
        --end;
    }
    while (!kept.empty() && begin + 1 < end && kept[begin] == 0) {
        ++begin;
    }
    return {begin, end};
}

DataSet readDataSet(const std::vector<TextSource>& sources, const DataOptions& options,
                    const Progress& progress) {
    const TextSource& first = sources.front();
    if (!first.content && isNamedLikeSound(first.name)) {
        return readSounds(sources, progress);
    }
    if (sources.size() > 1) {
        throw Error("only sound files can be given together", "Join the texts into one file.",
                    sources[1].name);
    }
    return blaming(first.name, [&] {
        DataSet data{.tokenizer = options.tokenizer};
        if (isNamedLikeSamples(first)) {
            readSavedSamples(first.name, options.column, progress, data);
        } else {
            readTextOrIds(first, options, progress, data);
        }
        if (data.size() == 0) {
            throw Error("it has no text", "Write one text, or one list of ids, on each line.");
        }
        const auto highest = std::ranges::max_element(data.ids);
        if (data.tokenizer && *highest >= data.tokenizer->vocabulary.size()) {
            const std::size_t sequence =
                std::ranges::upper_bound(data.starts, highest - data.ids.begin()) - data.starts.begin() - 1;
            throw Error(
                fmt::format(
                    "line {} holds the id {}, and ids below {} were expected, the size of the vocabulary",
                    data.lines[sequence], *highest, data.tokenizer->vocabulary.size()),
                "Give the vocabulary that the ids were made with.");
        }
        return data;
    });
}

} // namespace loupe
