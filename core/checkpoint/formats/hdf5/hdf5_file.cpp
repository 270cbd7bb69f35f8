#include "core/checkpoint/formats/hdf5/hdf5_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace loupe {
namespace {

void expectSignature(ByteReader& reader, std::string_view signature) {
    if (reader.readString(signature.size()) != signature) {
        throw damagedFile(fmt::format("an HDF5 structure lacks its mark {}", signature));
    }
}

/// A number whose width, as a power of two, is in the two low bits of `flags`.
std::uint64_t readFlaggedNumber(ByteReader& reader, unsigned flags) {
    std::uint64_t number = 0;
    reader.read(&number, std::size_t{1} << (flags & 3U));
    return number;
}

Hdf5Link linkIn(const ByteRange& message) {
    enum Flags : unsigned { HasOrder = 4, HasType = 8, HasEncoding = 16 };
    ByteReader reader(message.from(1));
    const unsigned flags = reader.read<std::uint8_t>();
    const int type = (flags & HasType) != 0 ? reader.read<std::uint8_t>() : 0;
    reader.take(((flags & HasOrder) != 0 ? 8 : 0) + ((flags & HasEncoding) != 0 ? 1 : 0));
    Hdf5Link link{reader.readString(readFlaggedNumber(reader, flags))};
    if (type == 0) {
        link.address = reader.read<std::uint64_t>();
    } else {
        link.kind = type == 1 ? Hdf5Link::Kind::Soft : Hdf5Link::Kind::External;
    }
    return link;
}

} // namespace

const Hdf5Message* findMessage(const Hdf5Object& object, int type) {
    const auto found = std::ranges::find(object, type, &Hdf5Message::type);
    return found == object.end() ? nullptr : &*found;
}

Hdf5File::Hdf5File(ByteRange bytes, const Progress& progress)
    : m_bytes(std::move(bytes)), m_progress(progress) {
    constexpr std::uint64_t kMostLoaded = 1ULL << 30;
    m_budget = std::min(kMostLoaded, 4 * m_bytes.size() + 65536);
    ByteReader reader(m_bytes.from(8));
    const int version = reader.read<std::uint8_t>();
    reader.take(version < 2 ? 4 : 0);
    if (version > 3 || reader.readString(2) != "\x08\x08") {
        throw Error("this HDF5 file is of an unknown version, or has addresses of other than 64 bits",
                    "Copy it with h5repack.");
    }
    reader.take(std::array{9, 13, 1, 1}.at(version));
    const auto base = reader.read<std::uint64_t>();
    reader.take(8);
    if (const auto end = reader.read<std::uint64_t>(); base != 0 || end > m_bytes.size()) {
        throw base != 0 ? damagedFile("its addresses do not count from its start")
                        : truncatedFile(fmt::format("it should have {} bytes", end));
    }
    reader.take(version < 2 ? 16 : 0);
    m_root = reader.read<std::uint64_t>();
}

ByteRange Hdf5File::load(std::uint64_t address, std::uint64_t size) {
    m_progress.throwIfCancelled();
    const ByteRange part = m_bytes.slice(address, size);
    if (size + 8 > m_budget) {
        throw damagedFile("its HDF5 structures lead back to each other");
    }
    m_budget -= size + 8;
    return ByteRange::inMemory(part.readAll());
}

void Hdf5File::addMessages(const ByteRange& block, bool isNew, bool hasOrder, Hdf5Object& object) {
    const int header = isNew ? 4 + (hasOrder ? 2 : 0) : 8;
    ByteReader reader(block);
    while (std::cmp_greater_equal(reader.remaining(), header)) {
        const int type = isNew ? reader.read<std::uint8_t>() : reader.read<std::uint16_t>();
        const auto size = reader.read<std::uint16_t>();
        const bool isShared = (reader.read<std::uint8_t>() & 2U) != 0;
        reader.take(header - (isNew ? 4 : 5));
        if (const ByteRange content = reader.take(size); type != 0) {
            object.push_back({type, isShared, content});
        }
    }
}

Hdf5Object Hdf5File::objectAt(std::uint64_t address) {
    enum Flags : unsigned { HasOrder = 4, HasThresholds = 16, HasTimes = 32 };
    const std::string head = m_bytes.from(address).head(48);
    ByteReader reader(ByteRange::inMemory(head));
    const bool isNew = head.starts_with("OHDR");
    unsigned flags = 0;
    std::uint64_t size = 0;
    if (isNew) {
        reader.take(5);
        flags = reader.read<std::uint8_t>();
        reader.take(((flags & HasTimes) != 0 ? 16 : 0) + ((flags & HasThresholds) != 0 ? 4 : 0));
        size = readFlaggedNumber(reader, flags);
    } else {
        expectSignature(reader, "\x01");
        reader.take(7);
        size = reader.read<std::uint32_t>();
        reader.take(4);
    }
    Hdf5Object object;
    addMessages(load(address + reader.position(), size), isNew, (flags & HasOrder) != 0, object);
    for (std::size_t place = 0; place < object.size(); ++place) { // it grows on the way
        if (object[place].type == Hdf5Message::Continuation) {
            ByteReader where(object[place].content);
            const auto next = where.read<std::uint64_t>();
            const ByteRange block = load(next, where.read<std::uint64_t>());
            // The new form has a mark before its messages and a checksum after them.
            addMessages(isNew ? block.slice(4, block.size() - 8) : block, isNew, (flags & HasOrder) != 0,
                        object);
        }
    }
    return object;
}

void Hdf5File::forEachLeaf(std::uint64_t tree, std::uint64_t keyBytes,
                           const std::function<void(const ByteRange&, std::uint64_t)>& visit) {
    constexpr std::uint64_t kHeader = 24;
    for (std::vector<std::uint64_t> waiting{tree}; !waiting.empty();) {
        const std::uint64_t node = waiting.back();
        waiting.pop_back();
        ByteReader header(load(node, kHeader));
        expectSignature(header, "TREE");
        header.take(1);
        const bool isLowest = header.read<std::uint8_t>() == 0;
        ByteReader entries(load(node + kHeader, header.read<std::uint16_t>() * (keyBytes + 8)));
        std::vector<std::uint64_t> children;
        while (entries.remaining() > 0) {
            const ByteRange key = entries.take(keyBytes);
            const auto child = entries.read<std::uint64_t>();
            if (isLowest) {
                visit(key, child);
            } else {
                children.push_back(child);
            }
        }
        waiting.insert(waiting.end(), children.rbegin(), children.rend());
    }
}

void Hdf5File::addSymbols(std::uint64_t node, const ByteRange& names, std::vector<Hdf5Link>& links) {
    constexpr std::uint64_t kEntry = 40;
    constexpr std::size_t kLongestName = 1024;
    constexpr std::uint32_t kSoftLink = 2;
    ByteReader header(load(node, 8));
    expectSignature(header, "SNOD");
    header.take(2);
    for (ByteReader entries(load(node + 8, header.read<std::uint16_t>() * kEntry)); entries.remaining() > 0;
         entries.take(20)) {
        const std::string text = names.from(entries.read<std::uint64_t>()).head(kLongestName);
        const auto address = entries.read<std::uint64_t>();
        const bool isSoft = entries.read<std::uint32_t>() == kSoftLink;
        links.push_back(
            {text.substr(0, text.find('\0')), isSoft ? Hdf5Link::Kind::Soft : Hdf5Link::Kind::Hard, address});
    }
}

std::vector<Hdf5Link> Hdf5File::linksOf(const Hdf5Object& group) {
    std::vector<Hdf5Link> links;
    if (const Hdf5Message* table = findMessage(group, Hdf5Message::SymbolTable)) {
        ByteReader reader(table->content);
        const auto tree = reader.read<std::uint64_t>();
        ByteReader heap(load(reader.read<std::uint64_t>(), 32));
        expectSignature(heap, "HEAP");
        heap.take(4);
        const auto size = heap.read<std::uint64_t>();
        heap.take(8);
        const ByteRange names = load(heap.read<std::uint64_t>(), size);
        forEachLeaf(tree, 8, [&](const ByteRange&, std::uint64_t node) { addSymbols(node, names, links); });
    }
    if (const Hdf5Message* about = findMessage(group, Hdf5Message::LinkInfo)) {
        ByteReader reader(about->content.from(1));
        reader.take((reader.read<std::uint8_t>() & 1U) != 0 ? 8 : 0);
        if (reader.read<std::uint64_t>() != kNowhere) {
            throw Error("one of its groups is in HDF5's dense form, as with libver=\"latest\" or "
                        "track_order, which is not read",
                        "Copy its datasets into a file that h5py makes with its default options.");
        }
    }
    for (const Hdf5Message& message : group) {
        if (message.type == Hdf5Message::Link) {
            links.push_back(linkIn(message.content));
        }
    }
    return links;
}

std::string Hdf5File::heapText(std::uint64_t collection, std::uint32_t index) {
    constexpr std::uint64_t kHeader = 16;
    const auto [texts, isNew] = m_collections.try_emplace(collection);
    if (isNew) {
        ByteReader header(load(collection, kHeader));
        expectSignature(header, "GCOL");
        header.take(4);
        ByteReader reader(load(collection, header.read<std::uint64_t>()).from(kHeader));
        while (reader.remaining() >= kHeader) {
            const auto number = reader.read<std::uint16_t>();
            reader.take(6);
            const auto size = reader.read<std::uint64_t>();
            if (number == 0) { // the free space
                break;
            }
            texts->second[number] = reader.take(size);
            reader.take(std::min(reader.remaining(), (8 - size % 8) % 8));
        }
    }
    const ByteRange& text = texts->second[index];
    m_budget -= std::min(m_budget, text.size());
    load(collection, 0); // which throws once that is spent
    return text.readAll();
}

} // namespace loupe
