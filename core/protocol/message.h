#pragma once

#include "core/base/progress.h"
#include "core/protocol/wire.h"

#include <array>

namespace loupe {

/// What the program and its engine write to each other. On the stream it is two 64-bit sizes, a header, and
/// the raw arrays. The header is JSON in its binary form, CBOR, as text can hold neither NaN nor every file
/// name.
struct Message {
    enum class Kind {
        // To the engine.
        Call,
        Cancel,
        Close,
        // From it. A call is over with one of the last three.
        Step,
        Part,
        Reply,
        Failure,
        Cancelled,
    };

    Kind kind = Kind::Call;
    std::uint64_t call = 0;  ///< the program numbers its calls,
    std::uint64_t model = 0; ///< and its models
    std::string name;
    Packed body;
};

std::string encodeMessage(const Message& message);

/// Cuts a stream into messages.
class MessageReader {
public:
    /// One read, of no more than the next message lacks. False at the end of the stream.
    bool readFrom(int descriptor);
    /// None until the next has come whole. It must be taken before the next read.
    std::optional<Message> take();

private:
    enum Part { Sizes, Header, Raw, Whole };

    /// Each is read straight into its place, since the raw arrays may be large.
    std::array<std::string, Whole> m_parts{std::string(2 * sizeof(std::uint64_t), '\0')};
    std::size_t m_part = Sizes;
    std::size_t m_filled = 0;
};

/// Names one of the engine's calls, with the types that both sides must agree on.
template <class Reply, class... Arguments>
struct EngineCall {
    const char* name;
};

LOUPE_PACKED(Progress::Step, activity, done, total, isDownload)

} // namespace loupe
