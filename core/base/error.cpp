#include "core/base/error.h"

#include <fmt/format.h>

#include <new>
#include <utility>

namespace loupe {

Error::Error(std::string cause, std::string advice, std::string subject)
    : std::runtime_error(fmt::format("{}{}{}.{}{}", subject, subject.empty() ? "" : ": ", cause,
                                     advice.empty() ? "" : " ", advice)),
      m_cause(std::move(cause)), m_advice(std::move(advice)), m_subject(std::move(subject)) {}

Error Error::withText(std::string cause, std::string advice, std::string subject) const {
    Error error(std::move(cause), std::move(advice), std::move(subject));
    error.m_snippet = m_snippet;
    error.m_kind = m_kind;
    error.m_option = m_option;
    return error;
}

Error Error::about(const std::string& subject) const {
    return withText(m_cause, m_advice, m_subject.empty() ? subject : m_subject);
}

Error Error::reworded(std::string cause, std::string advice) const {
    return withText(std::move(cause), std::move(advice), m_subject);
}

Error Error::ofKind(Kind kind) const {
    Error error = *this;
    error.m_kind = kind;
    return error;
}

Error Error::mendedBy(std::string option) const {
    Error error = ofKind(Kind::NeedsOption);
    error.m_option = std::move(option);
    return error;
}

Error Error::withSnippet(std::string snippet) const {
    Error error = *this;
    error.m_snippet = std::move(snippet);
    return error;
}

Error damagedFile(std::string_view detail) {
    return Error(fmt::format("the file is damaged: {}", detail), "Download or save it again.");
}

Error truncatedFile(std::string_view detail) {
    return Error(fmt::format("the file is truncated: {}", detail),
                 "Download or copy it again, or wait until it has been written.")
        .ofKind(Error::Kind::Unfinished);
}

Error currentError() {
    try {
        throw;
    } catch (const Cancelled&) {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return Error("there is not enough memory", "Close other programs, or use a smaller input.");
    } catch (const std::exception& exception) {
        // LibTorch appends a stack trace after the first line.
        const std::string_view message = exception.what();
        return Error(std::string(message.substr(0, message.find('\n'))));
    }
}

} // namespace loupe
