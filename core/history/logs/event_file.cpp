#include "core/base/text.h"
#include "core/checkpoint/formats/crc32c.h"
#include "core/history/logs/curves.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

namespace loupe {
namespace {

template <class Number>
Number numberAtStart(std::string_view bytes) {
    if (bytes.size() < sizeof(Number)) {
        throw damagedFile("a number is cut short");
    }
    Number number{};
    bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
}

std::uint64_t takeVarint(std::string_view& bytes) {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
        const auto byte = static_cast<std::uint8_t>(bytes.front());
        bytes.remove_prefix(1);
        number |= static_cast<std::uint64_t>(byte & 0x7FU) << shift;
        if (byte < 0x80) {
            return number;
        }
    }
    throw damagedFile("a number is cut short");
}

/// Calls `visit(field, bytes)`. Unlike ProtoReader it allocates nothing, which counts with a million events.
template <class Visitor>
void forEachField(std::string_view message, const Visitor& visit) {
    enum WireType { Varint = 0, Fixed64 = 1, Delimited = 2 };
    while (!message.empty()) {
        const std::uint64_t key = takeVarint(message);
        std::uint64_t length = (key & 7U) == Fixed64 ? 8 : 4;
        if ((key & 7U) == Delimited) {
            length = takeVarint(message);
        } else if ((key & 7U) == Varint) {
            std::string_view rest = message;
            takeVarint(rest);
            length = message.size() - rest.size();
        }
        if (length > message.size()) {
            throw damagedFile("a field runs past its record");
        }
        visit(key >> 3U, message.substr(0, length));
        message.remove_prefix(length);
    }
}

double integerIn(std::string_view bytes) {
    return static_cast<double>(static_cast<std::int64_t>(takeVarint(bytes)));
}

/// The number in a TensorProto of no axes, which is how TensorFlow 2 logs one.
std::optional<double> scalarInTensor(std::string_view tensor) {
    enum Field { Type = 1, Axes = 2, Content = 4, Floats = 5, Doubles = 6, Ints = 7, Longs = 10 };
    enum TensorType { Float = 1, Double = 2, Int32 = 3, Int64 = 9 };
    double type = 0;
    bool hasAxes = false;
    std::string_view raw;
    std::optional<double> whole;
    forEachField(tensor, [&](std::uint64_t field, std::string_view bytes) {
        if (field == Type) {
            type = integerIn(bytes);
        } else if (field == Axes) {
            hasAxes = !bytes.empty();
        } else if (field == Content || field == Floats || field == Doubles) {
            raw = bytes;
        } else if (field == Ints || field == Longs) {
            whole = integerIn(bytes);
        }
    });
    if (hasAxes || raw.empty()) {
        return hasAxes ? std::nullopt : whole;
    }
    switch (static_cast<std::int64_t>(std::clamp(type, 0.0, 100.0))) {
    case Float:
        return numberAtStart<float>(raw);
    case Double:
        return numberAtStart<double>(raw);
    case Int32:
        return numberAtStart<std::int32_t>(raw);
    case Int64:
        return numberAtStart<std::int64_t>(raw);
    default:
        return std::nullopt;
    }
}

void addSummaryValue(std::string_view value, double step, Curves& curves) {
    enum Field { Tag = 1, Simple = 2, Tensor = 8, Metadata = 9 };
    std::string_view tag;
    std::optional<double> number;
    bool isSetting = false;
    forEachField(value, [&](std::uint64_t field, std::string_view bytes) {
        if (field == Tag) {
            tag = bytes;
        } else if (field == Simple) {
            number = numberAtStart<float>(bytes);
        } else if (field == Tensor) {
            number = scalarInTensor(bytes);
        } else if (field == Metadata) {
            isSetting = tag.starts_with("_hparams_");
        }
    });
    if (number && !isSetting) {
        curveNamed(curves, tag).add(step, *number);
    }
}

void addEvent(std::string_view event, Log& log) {
    enum Field { Step = 2, Summary = 5, Session = 7 };
    constexpr std::string_view kStarted = "\x08\x01";
    double step = 0;
    std::string_view summary;
    bool isStart = false;
    forEachField(event, [&](std::uint64_t field, std::string_view bytes) {
        step = field == Step ? integerIn(bytes) : step;
        summary = field == Summary ? bytes : summary;
        isStart |= field == Session && bytes.starts_with(kStarted);
    });
    if (isStart) {
        for (auto& [name, curve] : log.curves) {
            curve.dropFrom(step);
        }
        log.restartStep = std::min(step, log.restartStep.value_or(step));
    }
    forEachField(summary, [&](std::uint64_t field, std::string_view value) {
        if (field == 1) {
            addSummaryValue(value, step, log.curves);
        }
    });
}

/// Reads as far as the file went when it was opened, although it may grow meanwhile.
class GrowingFile {
public:
    explicit GrowingFile(const Path& path) : m_stream(path, std::ios::binary), m_size(stampOf(path).size) {
        if (!m_stream) {
            openFile(path); // which says why
        }
    }
    std::uint64_t position() const { return m_position; }
    std::uint64_t remaining() const { return m_size - m_position; }

    /// Valid until the next call.
    std::string_view take(std::size_t count) {
        constexpr std::size_t kBlock = 1 << 20;
        if (m_rest.size() < count) {
            m_buffer.erase(0, m_buffer.size() - m_rest.size());
            const std::size_t kept = m_buffer.size();
            m_buffer.resize(std::min<std::uint64_t>(std::max(count, kBlock), remaining()));
            m_stream.seekg(static_cast<std::streamoff>(m_position + kept));
            if (!m_stream.read(m_buffer.data() + kept,
                               static_cast<std::streamsize>(m_buffer.size() - kept))) {
                throw truncatedFile("it became shorter while it was read");
            }
            m_rest = m_buffer;
        }
        const std::string_view bytes = m_rest.substr(0, count);
        skip(count);
        return bytes;
    }

    void skip(std::uint64_t count) {
        m_rest.remove_prefix(std::min<std::uint64_t>(count, m_rest.size()));
        m_position += count;
    }

private:
    std::ifstream m_stream;
    std::uint64_t m_size;
    std::uint64_t m_position = 0;
    std::string m_buffer;
    std::string_view m_rest;
};

} // namespace

Log readEventFile(const Path& path, const Progress& progress) {
    constexpr std::size_t kHeader = 12;
    constexpr std::size_t kChecksum = 4;
    constexpr std::uint64_t kLargestWithScalars = 4 << 20; // larger ones are pictures, sound or graphs
    GrowingFile file(path);
    Log log;
    std::int64_t damaged = 0;
    while (file.remaining() >= kHeader + kChecksum) {
        progress.throwIfCancelled();
        const std::string_view header = file.take(kHeader);
        const auto length = numberAtStart<std::uint64_t>(header);
        if (maskedCrc32c(header.substr(0, 8)) != numberAtStart<std::uint32_t>(header.substr(8))) {
            if (file.position() == kHeader) {
                throw Error("this is not an event file of TensorBoard's, or its start is damaged");
            }
            log.warnings.push_back(fmt::format("it is damaged at byte {}, and is read only up to there",
                                               formatCount(file.position() - kHeader)));
            break;
        }
        if (length > file.remaining() - kChecksum) {
            break;
        }
        if (length > kLargestWithScalars) {
            file.skip(length + kChecksum);
            continue;
        }
        const std::string_view record = file.take(length + kChecksum);
        if (maskedCrc32c(record.substr(0, length)) == numberAtStart<std::uint32_t>(record.substr(length))) {
            addEvent(record.substr(0, length), log);
        } else {
            ++damaged;
        }
    }
    if (damaged > 0) {
        log.warnings.push_back(formatCount(damaged, "damaged record is", "damaged records are") +
                               " left out");
    }
    return log;
}

} // namespace loupe
