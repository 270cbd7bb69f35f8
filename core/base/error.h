#pragma once

#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

namespace loupe {

/// A failure that the user can act on: what it is about, why it happened, and what to do next.
class Error : public std::runtime_error {
public:
    /// What code may branch on. It never reads the words.
    enum class Kind {
        Other,
        Unfinished,    ///< the file may still be being written, so that reading it later may work
        Checksum,      ///< bytes were read whole, and do not match their checksum
        Unsupported,   ///< the model does something that cannot be run, whatever its input
        NeedsOption,   ///< option() can mend it
        NeedsTrust,    ///< the file is a program, which the user must agree to run
        NeedsLibTorch, ///< the user must agree to fetch it
        /// The weights do not tell the network. With option(), an assumption may mend that.
        UnknownArchitecture,
        NeedsPython, ///< the user must agree that timm or transformers builds it in their Python
        PythonFailed,
        EngineStopped, ///< the next try starts another
    };

    /// `cause` is a lower-case clause with no full stop; `advice` is one or more sentences.
    explicit Error(std::string cause, std::string advice = {}, std::string subject = {});

    const std::string& cause() const { return m_cause; }
    /// In the terminal's words. The window has its own for some kinds.
    const std::string& advice() const { return m_advice; }
    const std::string& subject() const { return m_subject; }
    /// Lines for the user to copy, which the advice refers to.
    const std::string& snippet() const { return m_snippet; }
    Kind kind() const { return m_kind; }
    /// As the command line spells it, such as "--ref". Empty if none can mend it.
    const std::string& option() const { return m_option; }

    Error withSnippet(std::string snippet) const;
    Error ofKind(Kind kind) const;
    Error mendedBy(std::string option) const;
    /// With the same subject and kind.
    Error reworded(std::string cause, std::string advice) const;
    /// This error about a file, unless it already names a more exact one.
    Error about(const std::string& subject) const;

private:
    Error withText(std::string cause, std::string advice, std::string subject) const;

    std::string m_cause;
    std::string m_advice;
    std::string m_subject;
    std::string m_snippet;
    Kind m_kind = Kind::Other;
    std::string m_option;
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
