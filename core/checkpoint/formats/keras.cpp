#include "core/checkpoint/formats/archives.h"
#include "core/checkpoint/formats/hdf5/hdf5_values.h"
#include "core/checkpoint/state_dict.h"
#include "core/tensor/walk.h"

namespace loupe {
namespace {

class Hdf5TreeReader {
public:
    explicit Hdf5TreeReader(const Reading& reading)
        : m_reading(reading), m_file(reading.file, reading.progress) {}

    const Value& root() { return valueAt(m_file.rootAddress(), 0); }
    Value& rootAttributes() {
        return hdf5Attributes(m_file, m_file.objectAt(m_file.rootAddress()), m_reading.arena);
    }

private:
    const Value& valueAt(std::uint64_t address, int depth) {
        if (const auto known = m_values.find(address); known != m_values.end()) {
            return *known->second;
        }
        if (depth > kMaxNesting) {
            throw nestsTooDeeply();
        }
        const Hdf5Object object = m_file.objectAt(address);
        if (findMessage(object, Hdf5Message::Layout) != nullptr) {
            return *(m_values[address] = &hdf5Dataset(m_file, object, m_reading.arena));
        }
        Value& group = m_reading.arena.add(Value::Kind::Dict);
        m_values[address] = &group;
        std::vector<Hdf5Link> links = m_file.linksOf(object);
        std::ranges::stable_sort(links, isNaturallyBefore, &Hdf5Link::name);
        for (const Hdf5Link& link : links) {
            m_reading.arena.insert(group, link.name,
                                   link.kind == Hdf5Link::Kind::Hard ? valueAt(link.address, depth + 1)
                                                                     : unfollowed(link));
        }
        return group;
    }

    /// What lies behind an external link may be weights, so it stands in the list as a tensor without values.
    const Value& unfollowed(const Hdf5Link& link) {
        if (link.kind == Hdf5Link::Kind::Soft) {
            return m_reading.arena.addText("(a link within the file)");
        }
        constexpr std::size_t kMostWarnings = 5;
        if (m_reading.warnings.size() < kMostWarnings) {
            m_reading.warnings.push_back(fmt::format(
                "{} is an external link, and other files are never opened.", inQuotes(link.name)));
        }
        return m_reading.arena.addTensor(
            {DType::UInt8, {}, NoValues{"it is an external link, which is never followed"}, "external link"});
    }

    const Reading& m_reading;
    Hdf5File m_file;
    std::map<std::uint64_t, const Value*> m_values;
};

} // namespace

bool looksLikeHdf5(std::string_view head) {
    return head.starts_with("\x89HDF\r\n\x1a\n");
}

Contents readHdf5(const Reading& reading) {
    Hdf5TreeReader reader(reading);
    const Value& root = reader.root();
    const Value& attributes = reader.rootAttributes();
    const bool isOfKeras = attributes.find("keras_version") != nullptr ||
                           attributes.find("layer_names") != nullptr ||
                           root.find("model_weights") != nullptr || root.find("vars") != nullptr;
    return {isOfKeras ? "keras-h5" : "hdf5", &asOneModel(root, reading.arena), &attributes};
}

Contents readKeras(const Reading& reading, const ZipArchive& archive) {
    Value& metadata = reading.arena.add(Value::Kind::Dict);
    for (const auto* name : {"metadata.json", "config.json"}) {
        if (archive.find(name)) {
            reading.arena.insert(metadata, name, reading.arena.addText(archive.description(name).readAll()));
        }
    }
    const ByteRange weights = archive.at("model.weights.h5");
    if (!looksLikeHdf5(weights.head(kShortestFile))) {
        throw damagedFile("its model.weights.h5 is not an HDF5 file");
    }
    return {"keras", readHdf5(reading.of(weights)).root, &metadata};
}

} // namespace loupe
