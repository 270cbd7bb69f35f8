#include "core/base/text.h"
#include "core/jobs/batch/batch_job.h"
#include "core/jobs/checkpoint/diff.h"
#include "core/jobs/checkpoint/inspect.h"
#include "core/jobs/checkpoint/writing.h"
#include "core/jobs/saliency/saliency_job.h"
#include "core/jobs/tagging/tagging_job.h"
#include "core/jobs/text/compare_job.h"
#include "core/jobs/text/generate_job.h"
#include "tests/support/testing.h"

#include <random>

using namespace loupe;
using namespace loupe::test;

namespace {

void takeSomeValue(const Option& option, std::mt19937& random) {
    std::vector<std::string> values{"1", "3", "0.25", "a b", "x=y", "bf16", "any"};
    if (option.type.starts_with('{')) {
        const std::vector<std::string_view> choices =
            split(std::string_view(option.type).substr(1, option.type.size() - 2), ",");
        values.assign(choices.begin(), choices.end());
    } else if (!option.isPositional()) {
        values.emplace_back("-1");
    }
    std::ranges::shuffle(values, random);
    for (const std::string& value : values) {
        if (errorOf([&] { option.take(value); }) == "(no error)") {
            return;
        }
    }
}

void parseInto(const OptionTable& table, std::span<const std::string> words) {
    auto positional = table.all().begin();
    for (auto word = words.begin(); word != words.end(); ++word) {
        if (!word->starts_with("--")) {
            positional->take(*word);
            positional += positional->count == Option::Count::One ? 1 : 0;
            continue;
        }
        const std::string flag = word->substr(0, word->find('='));
        const Option& option = *std::ranges::find(table.all(), flag, &Option::flag);
        if (option.count == Option::Count::Flag) {
            option.take({});
        } else {
            option.take(flag == *word ? *++word : word->substr(flag.size() + 1));
        }
    }
}

/// The option that differs after random choices are written and read again; empty if none does.
template <class Request>
std::string roundTripFault(const Subcommand<Request>& subcommand, std::mt19937& random) {
    Request chosen;
    OptionTable chosenOptions;
    subcommand.bindOptions(chosen, chosenOptions);
    for (const Option& option : chosenOptions.all()) {
        if (option.isRequired || random() % 2 == 0) {
            takeSomeValue(option, random);
        }
    }
    const CommandLine words = commandLineOf(subcommand, chosen);
    Request read;
    OptionTable readOptions;
    subcommand.bindOptions(read, readOptions);
    parseInto(readOptions, std::span(words).subspan(split(subcommand.name, " ").size()));
    for (std::size_t place = 0; place < readOptions.all().size(); ++place) {
        if (readOptions.all()[place].values() != chosenOptions.all()[place].values()) {
            return fmt::format("{} in {}", readOptions.all()[place].names, fmt::join(words, " "));
        }
    }
    return {};
}

} // namespace

class OptionsTest : public QObject {
    Q_OBJECT

private slots:
    /// Whatever is chosen, the copied command chooses the same.
    void everyTableReadsWhatItWrites() {
        std::mt19937 random(5);
        for (int round = 0; round < 50; ++round) {
            QCOMPARE(roundTripFault(kInspect, random) + roundTripFault(kDiff, random) +
                         roundTripFault(kConvert, random) + roundTripFault(kAverage, random) +
                         roundTripFault(kExtract, random) + roundTripFault(kSaliency, random) +
                         roundTripFault(kBatchCheck, random) + roundTripFault(kBatchBuild, random) +
                         roundTripFault(kTagDecode, random) + roundTripFault(kTagRun, random) +
                         roundTripFault(kTagScore, random) + roundTripFault(kCompare, random) +
                         roundTripFault(kGenerateText, random),
                     "");
        }
    }

    void onlyWhatWasChosenIsWritten() {
        SaliencyRequest request{.model = "m.pt", .images = {"a.png"}};
        QCOMPARE(commandLineOf(kSaliency, request), (CommandLine{"saliency", "m.pt", "a.png"}));
        request.modelOptions.overrides = {{"mean", "-1"}, {"heads", "2"}};
        request.faithfulness = true;
        QCOMPARE(
            commandLineOf(kSaliency, request),
            (CommandLine{"saliency", "m.pt", "a.png", "--faithfulness", "--mean=-1", "--assume", "heads=2"}));
        request.images.clear();
        QCOMPARE(commandLineOf(kSaliency, request), CommandLine());
    }

    void aBadValueIsRefusedWithWhatWouldDo() {
        VERIFY_FAILS(OptionTable::wholeNumberIn("1.5", 1, 4096), "Give a whole number from 1 to 4,096");
        QCOMPARE(OptionTable::wholeNumberIn("+10", 1, 4096), 10);
        VERIFY_FAILS(OptionTable::numberIn("nan", 0, 1), "Give a number from 0 to 1");
        VERIFY_FAILS(OptionTable::placeAmong({"left", "right"}, "up"), "Choose one of: left, right");
        QCOMPARE(OptionTable::placeAmong({"left", "right"}, "RIGHT"), 1);
    }
};

LOUPE_TEST(OptionsTest);
#include "options_test.moc"
