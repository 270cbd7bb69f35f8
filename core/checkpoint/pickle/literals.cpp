#include "core/checkpoint/pickle/literals.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <cstring>

namespace loupe {
namespace {

constexpr std::size_t kMaxLineBytes = 1 << 30;
// Longer strings from Python 2 are arrays' contents, which stay in the file.
constexpr std::uint64_t kLongestByteString = 4096;

/// Little-endian two's complement of any width. Beyond 64 bits it becomes hexadecimal text.
Value& longFromBytes(const std::string& bytes, ValueArena& arena) {
    if (bytes.size() > sizeof(std::int64_t)) {
        Value& wide = arena.addText("0x" + inHex(std::string(bytes.rbegin(), bytes.rend())));
        wide.wideInteger = &arena.addBytes(ByteRange::inMemory(bytes));
        return wide;
    }
    std::int64_t number = !bytes.empty() && static_cast<signed char>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&number, bytes.data(), bytes.size());
    return arena.addInteger(number);
}

Value& integerFromLine(std::string line, ValueArena& arena) {
    if (line == "00" || line == "01") {
        return arena.addBool(line == "01");
    }
    if (line.ends_with('L')) {
        line.pop_back();
    }
    const auto number = parseInteger(line);
    return number ? arena.addInteger(*number) : arena.addText(line);
}

Value& realFromLine(const std::string& line, ValueArena& arena) {
    if (const auto number = parseReal(line)) {
        return arena.addReal(*number);
    }
    throw damagedFile(fmt::format("its pickle has {} for a number", inQuotes(line)));
}

/// Protocol 0 writes bytes as Python 2's repr() does, and text as Latin-1 with \u escapes.
Value& textFromLine(std::string_view line, bool isUnicode, ValueArena& arena) {
    line = isUnicode || line.size() < 2 ? line : line.substr(1, line.size() - 2);
    std::string text;
    for (std::size_t at = 0; at < line.size(); ++at) {
        std::uint32_t code = static_cast<unsigned char>(line[at]);
        const char escape = code == '\\' && at + 1 < line.size() ? line[at + 1] : '\0';
        if (const auto digits = std::string_view("-x-u---U").find(escape) + 1;
            digits > 1 && isUnicode == (digits > 2)) {
            const std::string hex(line.substr(at + 2, digits));
            std::from_chars(hex.data(), hex.data() + hex.size(), code, 16);
            at += digits + 1;
        } else if (escape != '\0' && !isUnicode) {
            const auto named = std::string_view("nrt").find(escape);
            code = named < 3 ? "\n\r\t"[named] : static_cast<unsigned char>(escape);
            ++at;
        }
        text += isUnicode ? utf8Of(code) : std::string(1, static_cast<char>(code));
    }
    return !isUnicode && text.size() > kLongestByteString ? arena.addBytes(ByteRange::inMemory(text))
                                                          : arena.addText(text);
}

Value& byteString(std::uint64_t size, ByteReader& reader, ValueArena& arena) {
    return size > kLongestByteString ? arena.addBytes(reader.take(size))
                                     : arena.addText(reader.readString(size));
}

} // namespace

std::string readPickleLine(ByteReader& reader) {
    std::string line;
    for (char letter = reader.read<char>(); letter != '\n'; letter = reader.read<char>()) {
        if (line.size() == kMaxLineBytes) {
            throw damagedFile("its pickle has a line that does not end");
        }
        line += letter;
    }
    return line;
}

Value* readPickleLiteral(Opcode opcode, ByteReader& reader, ValueArena& arena) {
    using enum Opcode;
    switch (opcode) {
    case None:
        return &arena.add(Value::Kind::None);
    case NewTrue:
    case NewFalse:
        return &arena.addBool(opcode == NewTrue);
    case BinInt1:
        return &arena.addInteger(reader.read<std::uint8_t>());
    case BinInt2:
        return &arena.addInteger(reader.read<std::uint16_t>());
    case BinInt:
        return &arena.addInteger(reader.read<std::int32_t>());
    case Long1:
        return &longFromBytes(reader.readString(reader.read<std::uint8_t>()), arena);
    case Long4:
        return &arena.addBytes(reader.take(reader.read<std::uint32_t>()));
    case Int:
    case Long:
        return &integerFromLine(readPickleLine(reader), arena);
    case BinFloat:
        return &arena.addReal(std::bit_cast<double>(__builtin_bswap64(reader.read<std::uint64_t>())));
    case Float:
        return &realFromLine(readPickleLine(reader), arena);
    case ShortBinUnicode:
    case ShortBinString:
        return &arena.addText(reader.readString(reader.read<std::uint8_t>()));
    case BinUnicode:
        return &arena.addText(reader.readString(reader.read<std::uint32_t>()));
    case BinUnicode8:
        return &arena.addText(reader.readString(reader.read<std::uint64_t>()));
    case BinString:
        return &byteString(reader.read<std::uint32_t>(), reader, arena);
    case String:
    case Unicode:
        return &textFromLine(readPickleLine(reader), opcode == Unicode, arena);
    case ShortBinBytes:
        return &arena.addBytes(reader.take(reader.read<std::uint8_t>()));
    case BinBytes:
        return &arena.addBytes(reader.take(reader.read<std::uint32_t>()));
    case BinBytes8:
    case ByteArray8:
        return &arena.addBytes(reader.take(reader.read<std::uint64_t>()));
    default:
        return nullptr;
    }
}

} // namespace loupe
