#include "ui/prompt/prompt_session.h"

#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/jobs/text/compare_job.h"

#include <QDeadlineTimer>

namespace loupe {
namespace {

constexpr int kAnswerPartMs = 40;

void loadRequestedModel(PromptResult& result, const PromptResult& earlier, const Progress& progress) {
    const PromptRequest& request = result.request;
    const bool isLoaded =
        earlier.model && request.model == earlier.request.model && request.adapter == earlier.request.adapter;
    result.model = isLoaded ? earlier.model
                            : std::make_shared<const NamedTextModel>(
                                  openNamedTextModel(request.model, request.adapter, Device::Auto, progress));
    result.warnings = result.model->warnings;
    try {
        result.chat = chatTemplateOf(result.model->model->source());
    } catch (const Error& error) { // plain text can be given all the same
        result.warnings.push_back(asSentence(error.cause()) + " The text is given without it.");
    }
}

PromptText promptTextOf(const PromptResult& result) {
    const PromptRequest& request = result.request;
    if (!result.isChat()) {
        return {.text = request.text, .line = 1};
    }
    Conversation chat;
    if (!request.system.empty()) {
        chat.add("system", request.system);
    }
    for (std::size_t turn = 0; turn < request.history.size(); ++turn) {
        chat.add(turn % 2 == 0 ? "user" : "assistant", request.history[turn]);
    }
    chat.add("user", request.text);
    return renderedFor(*result.model->model, *result.chat, chat);
}

void writeAnswer(PromptResult& result, const Progress& progress,
                 const PromptSession::ShowPartial& showPartial) {
    const TextModel& model = *result.model->model;
    const GenerationOptions options{.maxTokens = result.request.maxTokens};
    model.requireGeneration(progress);
    result.prompt = model.promptsFor({promptTextOf(result)}, options, progress).front();
    append(result.warnings, model.facts().generationWarnings);
    if (result.isChat()) {
        append(result.warnings, checkStopping(model, *result.chat, progress));
    }
    showPartial(result);
    progress.report("Writing");
    QDeadlineTimer due(0);
    const auto showSoFar = [&](const Generated& soFar) {
        if (due.hasExpired()) {
            result.answer = soFar;
            showPartial(result);
            due.setRemainingTime(kAnswerPartMs);
        }
    };
    result.answer = model.generate({&result.prompt, 1}, options, progress, showSoFar).front();
}

PromptResult answerFor(const PromptRequest& request, const PromptResult& earlier, const Progress& progress,
                       const PromptSession::ShowPartial& showPartial) {
    PromptResult result{request};
    if (request.model.empty()) {
        return result;
    }
    loadRequestedModel(result, earlier, progress);
    if (!request.textRemark.empty()) {
        result.warnings.push_back(request.textRemark);
    }
    try {
        if (!trimmed(request.text).empty() && result.writes()) {
            writeAnswer(result, progress, showPartial);
        } else if (!trimmed(request.text).empty()) {
            result.prompt = result.model->model->promptsFor({promptTextOf(result)}, {}, progress).front();
        }
    } catch (const Error& error) {
        result.prompt.clear();
        result.failure = error;
    }
    result.isComplete = true;
    return result;
}

} // namespace

std::vector<TokenId> PromptResult::answerIds() const {
    std::vector<TokenId> ids;
    std::ranges::transform(answer.tokens, std::back_inserter(ids), &GeneratedToken::id);
    return ids;
}

PromptSession::PromptSession(JobRunner& runner) : Session(runner, answerFor) {}

void PromptSession::open(const std::string& model, const std::string& adapter, const std::string& textFile) {
    if (!model.empty() || !adapter.empty()) {
        forgetFiles();
    }
    changeWithFiles([=](PromptRequest& request, const Progress& progress) {
        if (!model.empty() || !adapter.empty()) {
            request.model = model.empty() ? request.model : model;
            request.adapter = adapter;
            request.history.clear();
        }
        if (!textFile.empty()) {
            const SharedTextFile file = readTextNamed(textFile, TextFormat::Lines, {}, progress);
            std::vector<std::string_view> lines = linesOf(*file);
            std::erase_if(lines, [](std::string_view line) { return trimmed(line).empty(); });
            request.text = lines.empty() ? "" : lines.front();
            request.textRemark = lines.size() < 2
                                     ? ""
                                     : fmt::format("This is the first of {} in {}. The subcommands attribute "
                                                   "and generate take them all.",
                                                   formatCount(std::ssize(lines), "line"), file->shortName());
        }
    });
}

} // namespace loupe
