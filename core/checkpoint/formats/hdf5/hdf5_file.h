#pragma once

#include "core/base/bytes.h"
#include "core/base/progress.h"

#include <functional>
#include <map>
#include <vector>

namespace loupe {

// The part of HDF5 that h5py writes by default. The HDF5 library is not used: it follows links to other files
// and loads plugins, and it is not safe on damaged ones.

struct Hdf5Message {
    enum Type {
        Dataspace = 1,
        LinkInfo = 2,
        Datatype = 3,
        Link = 6,
        ExternalFiles = 7,
        Layout = 8,
        Filters = 11,
        Attribute = 12,
        Continuation = 16,
        SymbolTable = 17
    };
    int type = 0;
    bool isShared = false; ///< it only points at the message
    ByteRange content;
};

using Hdf5Object = std::vector<Hdf5Message>;
/// Null if it has none.
const Hdf5Message* findMessage(const Hdf5Object& object, int type);

struct Hdf5Link {
    enum class Kind { Hard, Soft, External };
    std::string name;
    Kind kind = Kind::Hard;
    std::uint64_t address = 0;
};

/// A file's structure: objects, the groups' links, trees and heaps.
class Hdf5File {
public:
    static constexpr std::uint64_t kNowhere = UINT64_MAX;

    Hdf5File(ByteRange bytes, const Progress& progress);

    std::uint64_t rootAddress() const { return m_root; }
    const ByteRange& bytes() const { return m_bytes; }

    Hdf5Object objectAt(std::uint64_t address);
    std::vector<Hdf5Link> linksOf(const Hdf5Object& group);
    /// Calls `visit(key, address)` for each leaf of a version 1 B-tree.
    void forEachLeaf(std::uint64_t tree, std::uint64_t keyBytes,
                     const std::function<void(const ByteRange&, std::uint64_t)>& visit);
    /// A string of variable length, from the global heap.
    std::string heapText(std::uint64_t collection, std::uint32_t index);

private:
    /// Structures may point at each other, so that a small file describes endless work.
    ByteRange load(std::uint64_t address, std::uint64_t size);
    void addMessages(const ByteRange& block, bool isNew, bool hasOrder, Hdf5Object& object);
    void addSymbols(std::uint64_t node, const ByteRange& names, std::vector<Hdf5Link>& links);

    ByteRange m_bytes;
    const Progress& m_progress;
    std::uint64_t m_root = 0;
    std::uint64_t m_budget = 0;
    std::map<std::uint64_t, std::map<std::uint32_t, ByteRange>> m_collections;
};

} // namespace loupe
