#include "core/batch/building/answers.h"

#include "core/base/config_view.h"
#include "core/base/lists.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/batch/checks/end_tokens.h"
#include "core/chat/answer_spans.h"
#include "core/chat/examples.h"

#include <fmt/format.h>

#include <deque>
#include <thread>

namespace loupe {
namespace {

constexpr std::size_t kExamplesInRun = 4096;

struct EncodedExample {
    std::vector<Token> tokens;
    /// Among the tokens, with the one that closes each.
    std::vector<std::pair<std::size_t, std::size_t>> answers;
    std::vector<TokenId> target; ///< for a model with an encoder
    std::set<TokenId> closers;
    bool hadCloserOutsideMark = false;
};

class ExampleEncoder {
public:
    ExampleEncoder(const SubwordTokenizer& tokenizer, const ChatTemplate* chat, bool hasEncoder)
        : m_tokenizer(tokenizer), m_vocabulary(tokenizer.vocabulary), m_caching(tokenizer), m_chat(chat),
          m_hasEncoder(hasEncoder), m_endTokens(endTokensIn(m_vocabulary)) {}

    EncodedExample asChat(const Example& example) {
        const RenderedChat rendered = renderWithAnswers(*m_chat, example.asChat(), example.promptMessages);
        EncodedExample encoded;
        append(encoded.tokens, m_caching.tokenize(rendered.text));
        std::size_t byte = 0;
        std::uint32_t letter = 0;
        const auto letterAt = [&](std::size_t wanted) {
            for (; byte < wanted; ++byte) {
                letter += continuesCharacter(rendered.text[byte]) ? 0 : 1;
            }
            return letter;
        };
        std::size_t next = 0;
        for (const auto& [beginByte, endByte] : rendered.answers) {
            const TextSpan answer{letterAt(beginByte), letterAt(endByte)};
            const std::vector<Token>& tokens = encoded.tokens;
            while (next < tokens.size() && tokens[next].span.begin < answer.begin &&
                   tokens[next].span.end <= answer.begin) {
                ++next;
            }
            const std::size_t first = next;
            while (next < tokens.size() && tokens[next].span.begin < answer.end) {
                ++next;
            }
            const std::size_t closed = withCloser(first, next, encoded);
            encoded.hadCloserOutsideMark |= rendered.isMarked && closed > next;
            encoded.answers.emplace_back(first, next = closed);
        }
        return encoded;
    }

    /// As TRL does: one text with the end token, and labels from where it departs from the prompt alone.
    EncodedExample asPlainText(const Example& example) {
        auto [prompt, completion] = example.asPlainText();
        EncodedExample encoded;
        if (m_hasEncoder) {
            encoded.tokens = withSpecialTokens(example.prompt);
            std::ranges::transform(withSpecialTokens(completion), std::back_inserter(encoded.target),
                                   &Token::id);
            return encoded;
        }
        const std::string end = m_vocabulary.eos == kNoToken ? "" : m_vocabulary.token(m_vocabulary.eos);
        encoded.tokens = withSpecialTokens(prompt + completion + (completion.ends_with(end) ? "" : end));
        const auto departs =
            std::ranges::mismatch(encoded.tokens, withSpecialTokens(prompt), {}, &Token::id, &Token::id).in1;
        encoded.answers = {{departs - encoded.tokens.begin(), encoded.tokens.size()}};
        if (!end.empty()) {
            encoded.closers = {m_vocabulary.eos};
        }
        return encoded;
    }

private:
    std::vector<Token> withSpecialTokens(const std::string& text) {
        std::vector<Token> tokens;
        const auto add = [&](TokenId id) { tokens.push_back({id}); };
        std::ranges::for_each(m_tokenizer.opening, add);
        append(tokens, m_caching.tokenize(text));
        std::ranges::for_each(m_tokenizer.closing, add);
        return tokens;
    }

    bool isBlank(TokenId id) const { return isBlankToken(m_vocabulary.spelling(id)); }

    /// Where the answer ends, with the special token that follows its words unless it has that already.
    std::size_t withCloser(std::size_t first, std::size_t end, EncodedExample& encoded) const {
        const std::vector<Token>& tokens = encoded.tokens;
        std::size_t last = end;
        while (last > first && isBlank(tokens[last - 1].id)) {
            --last;
        }
        if (last > first && m_endTokens.contains(tokens[last - 1].id)) {
            encoded.closers.insert(tokens[last - 1].id);
            return end;
        }
        const bool endsWithSpecial = last > first && m_vocabulary.controls.contains(tokens[last - 1].id);
        std::size_t after = end;
        while (after < tokens.size() && isBlank(tokens[after].id)) {
            ++after;
        }
        // Some templates close the words with one special token, and then the turn with another.
        if (after + 1 < tokens.size() && m_vocabulary.controls.contains(tokens[after].id) &&
            !m_endTokens.contains(tokens[after].id) && m_endTokens.contains(tokens[after + 1].id)) {
            ++after;
        }
        if (after < tokens.size() &&
            (m_endTokens.contains(tokens[after].id) ||
             (!endsWithSpecial && m_vocabulary.controls.contains(tokens[after].id)))) {
            encoded.closers.insert(tokens[after].id);
            return after + 1;
        }
        return end;
    }

    const SubwordTokenizer& m_tokenizer;
    const Vocabulary& m_vocabulary;
    CachingTokenizer m_caching;
    const ChatTemplate* m_chat;
    bool m_hasEncoder;
    std::set<std::int64_t> m_endTokens;
};

class AnswerReader {
public:
    AnswerReader(const DataOptions& options, const Progress& progress, DataSet& data)
        : m_options(options), m_progress(progress), m_data(data),
          m_folder(options.tokenizer->files.front().parent_path()),
          m_hasEncoder(readConfigView(m_folder / "config.json").flag("is_encoder_decoder", false)) {
        m_data.labelForm = m_hasEncoder ? LabelForm::Target : LabelForm::Ids;
    }

    void read(std::string_view text) {
        std::set<std::string> leftOut;
        forEachExample(text, leftOut, [&](Example example) {
            if (m_waiting.empty() && m_data.size() == 0) {
                chooseFormat(example);
            }
            if (example.form == Example::Form::Chat ? !m_chat : !example.hasAnswer()) {
                throw Error(fmt::format("line {} {}", example.line,
                                        example.form == Example::Form::Chat
                                            ? "is a chat, unlike the first record"
                                            : "has no answer"),
                            "Give every record the same fields.");
            }
            m_waiting.push_back(std::move(example));
            if (m_waiting.size() == kExamplesInRun) {
                encodeWaiting();
            }
        });
        encodeWaiting();
        warn(leftOut);
    }

private:
    void chooseFormat(const Example& first) {
        const bool needsTemplate = first.form == Example::Form::Chat || m_options.isChat;
        if (needsTemplate && m_hasEncoder) {
            throw Error("it is read as chats, and the model has an encoder",
                        "Give it prompts and completions.");
        }
        if (needsTemplate || (first.form == Example::Form::Instruction && !m_hasEncoder)) {
            m_chat = ChatTemplate::open(m_folder);
        }
        if (needsTemplate && !m_chat) {
            throw lacksChatTemplate(m_folder);
        }
        if (first.form == Example::Form::Instruction && !m_hasEncoder && !m_chat) {
            m_data.warnings.emplace_back("The tokenizer has no chat template, so each record stands under "
                                         "\"### Instruction:\" and \"### "
                                         "Response:\". For another format, give prompts and completions.");
        }
    }

    void encodeWaiting() {
        m_progress.report(fmt::format("Tokenizing, after {}", formatCount(m_data.size(), "record")));
        const std::size_t threads = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, 16);
        while (m_encoders.size() < threads) {
            m_encoders.emplace_back(*m_options.tokenizer, m_chat ? &*m_chat : nullptr, m_hasEncoder);
        }
        std::vector<EncodedExample> encoded(m_waiting.size());
        std::vector<std::optional<Error>> failures(threads);
        parallelFor(threads, [&](std::size_t thread) {
            const std::size_t end = (thread + 1) * m_waiting.size() / threads;
            for (std::size_t place = thread * m_waiting.size() / threads; place < end; ++place) {
                m_progress.throwIfCancelled();
                const Example& example = m_waiting[place];
                try {
                    encoded[place] =
                        m_chat ? m_encoders[thread].asChat(example) : m_encoders[thread].asPlainText(example);
                } catch (const Error& error) {
                    failures[thread] = aboutExample(example.line, error);
                    return;
                }
            }
        });
        for (const std::optional<Error>& failure :
             failures) { // the earliest line, whichever thread was first
            if (failure) {
                throw Error(*failure);
            }
        }
        for (std::size_t place = 0; place < encoded.size(); ++place) {
            add(encoded[place], m_waiting[place].line);
        }
        m_waiting.clear();
    }

    void add(const EncodedExample& encoded, std::size_t line) {
        if (encoded.tokens.empty()) {
            throw Error(fmt::format("line {} gives no token", line),
                        "Check its roles against the chat template.");
        }
        const std::size_t start = m_data.ids.size();
        for (const Token& token : encoded.tokens) {
            m_data.ids.push_back(token.id);
            if (m_options.keepsSpans) {
                m_data.spans.push_back(token.span);
            }
        }
        append(m_data.labels, encoded.target);
        if (!m_hasEncoder) {
            m_data.labels.resize(m_data.ids.size(), kUsualIgnoredLabel);
        }
        for (const auto& [begin, end] : encoded.answers) {
            std::copy_n(m_data.ids.data() + start + begin, end - begin, m_data.labels.data() + start + begin);
            m_data.answers.push_back(
                {m_data.size(), static_cast<std::int64_t>(begin), static_cast<std::int64_t>(end)});
        }
        m_data.labelStarts.push_back(std::ssize(m_data.labels));
        m_data.close(line);
        m_unanswered += encoded.answers.empty() && !m_hasEncoder ? 1 : 0;
        m_closers.insert(encoded.closers.begin(), encoded.closers.end());
        m_hadCloserOutsideMark |= encoded.hadCloserOutsideMark;
    }

    void warn(const std::set<std::string>& leftOut) const {
        std::vector<std::string>& warnings = m_data.warnings;
        if (!leftOut.empty()) {
            warnings.push_back(
                fmt::format("Left out of the batches: {}.", listNames({leftOut.begin(), leftOut.end()}, 8)));
        }
        if (m_unanswered > 0) {
            warnings.push_back(formatCount(m_unanswered, "chat has", "chats have") +
                               " no turn of the assistant's, and so no label.");
        }
        if (m_hadCloserOutsideMark) {
            warnings.emplace_back(
                "The template's {% generation %} block leaves out the token that closes a turn. "
                "It has a label here, but would have none under assistant_only_loss.");
        }
        if (m_closers.empty() && !m_data.answers.empty()) {
            warnings.emplace_back("No special token closes the answers, so the model is not taught to stop.");
        }
        for (const TokenId closer : m_closers) {
            if (!m_options.stops.empty() && std::ranges::count(m_options.stops, closer) == 0) {
                warnings.push_back(fmt::format(
                    "Answers close with {}, at which generation does not stop. Add {} to eos_token_id in "
                    "generation_config.json.",
                    inQuotes(m_options.tokenizer->vocabulary.token(closer)), closer));
            }
        }
    }

    const DataOptions& m_options;
    const Progress& m_progress;
    DataSet& m_data;
    Path m_folder;
    bool m_hasEncoder;
    std::optional<ChatTemplate> m_chat;
    std::deque<ExampleEncoder> m_encoders; ///< one for each thread, kept for the words that it knows
    std::vector<Example> m_waiting;
    std::int64_t m_unanswered = 0;
    std::set<TokenId> m_closers;
    bool m_hadCloserOutsideMark = false;
};

} // namespace

bool holdsAnswers(std::string_view text, const DataOptions& options) {
    const std::optional<Example> first = firstExampleIn(text);
    return first && (first->form == Example::Form::Chat || first->hasAnswer()) &&
           (options.isChat || !firstRecordHas(text, "text sentence content"));
}

void readAnswers(std::string_view text, const DataOptions& options, const Progress& progress, DataSet& data) {
    if (!options.tokenizer || options.tokenizer->files.empty()) {
        throw Error("it holds chats or prompts with answers, which need the model's tokenizer",
                    "Name the model with --vocab. To read one field as plain text, choose it with --column.")
            .mendedBy("--vocab");
    }
    AnswerReader(options, progress, data).read(text);
}

} // namespace loupe
