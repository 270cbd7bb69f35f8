#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace loupe {

/// A failure that the user can act on: what it is about, why it happened, and what to do next.
class Error : public std::runtime_error {
public:
    /// `cause` is a lower-case clause with no full stop; `advice` is one or more sentences.
    explicit Error(std::string cause, std::string advice = {}, std::string subject = {});

    const std::string& cause() const { return m_cause; }
    const std::string& advice() const { return m_advice; }
    const std::string& subject() const { return m_subject; }

    /// Lines for the user to copy, which the advice refers to.
    const std::string& snippet() const { return m_snippet; }
    Error withSnippet(std::string snippet) const;

    /// This error about a file, unless it already names a more exact one.
    Error about(const std::string& subject) const;

private:
    std::string m_cause;
    std::string m_advice;
    std::string m_subject;
    std::string m_snippet;
};

/// Bytes that were read whole and do not match their checksum. A check reports it and goes on.
struct ChecksumError : Error {
    using Error::Error;
};

/// Unwinds a job that the user cancelled. It is not an Error, so nothing reports it.
struct Cancelled : std::exception {};

Error damagedFile(std::string_view detail);
Error truncatedFile(std::string_view detail);

/// The exception being handled as an Error, whichever library threw it. Rethrows Cancelled.
Error currentError();

/// Runs `work` so that any failure names `subject`. Parsers then need not know which file they read.
template <class Work>
auto blaming(const std::string& subject, Work&& work) {
    try {
        return work();
    } catch (...) {
        throw currentError().about(subject);
    }
}

} // namespace loupe
