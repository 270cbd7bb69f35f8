#include "ui/text/text_document.h"

#include "core/jobs/workspace/stored_options.h"
#include "ui/text/text_session.h"

namespace loupe {
namespace {

struct TextDocument {
    CompareRequest compared; ///< its files, columns and options
    bool isTestWanted = false;

    std::string typedReference;
    std::string typedCandidate;
    bool isTypedByLine = true;

    std::vector<std::string> models;
    std::string inputs;
    GenerationOptions generation;
    bool isChat = false;
};

void bindTextDocument(TextDocument& document, OptionTable& table) {
    // The page has no control for these, so they would be dropped without a word.
    const std::array<std::string_view, 7> kNotOnPage{"--where", "--group-by", "--format", "--bootstrap",
                                                     "--seed",  "--mark",     "--threads"};
    OptionTable ofSubcommand;
    kCompare.bindOptions(document.compared, ofSubcommand);
    for (const Option& option : ofSubcommand.all()) {
        if (std::ranges::count(kNotOnPage, option.flag()) == 0) {
            table.add(option);
        }
    }
    table.flag("--test", document.isTestWanted, "");
    table.text("--typed-reference", document.typedReference, "TEXT", "");
    table.text("--typed-candidate", document.typedCandidate, "TEXT", "");
    table.flag("--typed-whole", document.isTypedByLine, "", /*whenGiven=*/false);
    table.texts("--models", document.models, "MODEL", "");
    table.text("--inputs", document.inputs, "FILE", "");
    table.text("--prefix", document.generation.prefix, "TEXT", "");
    table.number("--max-tokens", document.generation.maxTokens, 0, kMostGeneratedTokens, "");
    table.number("--beams", document.generation.beams, 0, kMostGenerationBeams, "");
    table.flag("--chat", document.isChat, "");
}

std::vector<OpenText> filesToRead(const CompareRequest& compared) {
    std::vector<OpenText> files;
    for (const auto& [role, paths] : {std::pair{TextRole::Reference, compared.references},
                                      {TextRole::Candidate, compared.candidates},
                                      {TextRole::Source, {compared.source}}}) {
        for (const std::string& path : paths) {
            if (!path.empty()) {
                files.push_back({.path = QString::fromStdString(path), .role = role, .isRoleChosen = true});
            }
        }
    }
    return files;
}

} // namespace

Document documentOf(const TextSession& session) {
    const TextRequest& request = session.request();
    const GenerationRequest& generation = session.generation().request();
    TextDocument stored;
    if (request.source == TextSession::Source::Files) {
        noteFiles(request, stored.compared);
    } else if (request.source == TextSession::Source::Typed) {
        stored.typedReference = request.typed.reference.toStdString();
        stored.typedCandidate = request.typed.candidate.toStdString();
    } else if (!generation.models.isEmpty()) {
        stored = {.models = stdStrings(generation.models),
                  .inputs = generation.inputs.toStdString(),
                  .generation = generation.options,
                  .isChat = generation.chat.isChat};
        stored.compared.references =
            stdStrings(generation.references.isEmpty() ? QStringList() : QStringList(generation.references));
    }
    if (documentOf(bindTextDocument, stored).isEmpty()) {
        return {};
    }
    stored.compared.options = request.options;
    stored.isTestWanted = request.isTestWanted;
    stored.isTypedByLine = request.typed.byLine;
    return documentOf(bindTextDocument, stored);
}

void resumeIn(TextSession& session, const Document& document) {
    const TextDocument stored = requestIn(document, bindTextDocument);
    TextRequest request{.typed = {QString::fromStdString(stored.typedReference),
                                  QString::fromStdString(stored.typedCandidate), stored.isTypedByLine},
                        .columns = stored.compared.columns,
                        .options = stored.compared.options,
                        .isTestWanted = stored.isTestWanted};
    if (!stored.models.empty()) {
        request.source = TextSession::Source::Generated;
    } else if (request.files = filesToRead(stored.compared); !request.files.empty()) {
        request.source = TextSession::Source::Files;
    }
    session.startOver(request);
    if (!stored.models.empty()) {
        session.generation().change([&](GenerationRequest& generation) {
            generation = {qtStrings(stored.models),
                          QString::fromStdString(stored.inputs),
                          qtStrings(stored.compared.references).value(0),
                          stored.generation,
                          {.isChat = stored.isChat}};
        });
    }
}

} // namespace loupe
