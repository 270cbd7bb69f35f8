#include "core/base/error.h"

#include <fmt/format.h>

#include <new>
#include <utility>

namespace loupe {

Error::Error(std::string cause, std::string advice, std::string subject)
    : std::runtime_error(fmt::format("{}{}{}.{}{}", subject, subject.empty() ? "" : ": ", cause,
                                     advice.empty() ? "" : " ", advice)),
      m_cause(std::move(cause)), m_advice(std::move(advice)), m_subject(std::move(subject)) {}

Error Error::about(const std::string& subject) const {
    return Error(m_cause, m_advice, m_subject.empty() ? subject : m_subject).withSnippet(m_snippet);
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
                 "Download or copy it again, or wait until it has been written.");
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
