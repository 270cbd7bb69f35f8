#include "core/text/input/markup.h"

#include "core/base/text.h"

#include <fmt/format.h>
#include <pugixml.hpp>

#include <map>
#include <unordered_map>

namespace loupe {
namespace {

using Attributes = std::map<std::string, std::string>;

std::string firstAttribute(const Attributes& attributes, std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (const auto found = attributes.find(name); found != attributes.end() && !found->second.empty()) {
            return found->second;
        }
    }
    return {};
}

/// Takes the opening tags in their order. Each says whose segments follow, until the next of its kind.
class SegmentCollector {
public:
    explicit SegmentCollector(TextFile& file) : m_file(file) {}

    void open(std::string_view tag, const Attributes& attributes) {
        static const std::map<std::string_view, TextRole> kRoles{
            {"src", TextRole::Source},       {"srcset", TextRole::Source}, {"ref", TextRole::Reference},
            {"refset", TextRole::Reference}, {"hyp", TextRole::Candidate}, {"tstset", TextRole::Candidate}};
        const std::string author = firstAttribute(attributes, {"system", "translator", "sysid", "refid"});
        if (const auto role = kRoles.find(tag); role != kRoles.end()) {
            m_role = role->second;
            m_author = author;
            m_isLeftOut = false;
            m_count = 0;
        } else if (tag == "doc") {
            m_document = firstAttribute(attributes, {"docid", "id"});
            m_document = m_document.empty() ? std::to_string(++m_unnamedDocuments[m_author]) : m_document;
            m_author = author.empty() ? m_author : author;
            m_facts = attributes;
            m_count = 0;
        } else if (tag == "supplemental") {
            m_isLeftOut = true;
        }
    }

    void addSegment(const Attributes& attributes, std::string_view text) {
        if (m_isLeftOut) {
            return;
        }
        const std::string own = firstAttribute(attributes, {"id"});
        const std::string id =
            fmt::format("{}/{}", m_document, own.empty() ? std::to_string(++m_count) : own);
        const auto [row, isNew] = m_rows.try_emplace(id, m_rows.size());
        if (isNew) {
            put(TextRole::Unknown, "id", row->second, id);
            put(TextRole::Unknown, "doc", row->second, m_document);
            for (const char* fact : {"origlang", "genre", "domain", "testsuite"}) {
                if (m_facts.contains(fact)) {
                    put(TextRole::Unknown, fact, row->second, m_facts[fact]);
                }
            }
        }
        const std::string name = m_role == TextRole::Source ? "source" : m_author.empty() ? "text" : m_author;
        if (!put(m_role, name, row->second, trimmed(text))) {
            throw Error(fmt::format("{} has the segment {} twice", inQuotes(name), inQuotes(id)),
                        "Give each document and each of its segments an id of its own.");
        }
    }

    void finish() {
        m_file.hasNames = true;
        m_file.segments = m_rows.size();
        std::vector<const Gathered*> references;
        for (const Gathered& each : m_gathered) {
            if (each.role == TextRole::Reference) {
                references.push_back(&each);
            } else {
                m_file.columns.push_back({each.name, listed({&each}), {}, each.role});
            }
        }
        if (!references.empty()) {
            m_file.columns.push_back({"reference", listed(references), {}, TextRole::Reference});
        }
    }

private:
    struct Gathered {
        TextRole role;
        std::string name;
        std::map<std::size_t, std::string> byRow;
    };

    bool put(TextRole role, const std::string& name, std::size_t row, std::string_view text) {
        auto found = std::ranges::find_if(
            m_gathered, [&](const Gathered& each) { return each.role == role && each.name == name; });
        if (found == m_gathered.end()) {
            if (m_gathered.size() == kMostColumns) {
                throw Error(fmt::format("it has more than the limit of {} systems", kMostColumns),
                            "Keep those to compare.");
            }
            found = m_gathered.insert(found, {role, name});
        }
        return found->byRow.emplace(row, text).second;
    }

    /// A translator may have done only some documents, so each row's texts move to the front.
    std::vector<std::shared_ptr<Segments>> listed(const std::vector<const Gathered*>& authors) const {
        std::vector<std::shared_ptr<Segments>> texts;
        for (std::size_t row = 0; row < m_rows.size(); ++row) {
            std::size_t slot = 0;
            for (const Gathered* author : authors) {
                if (const auto text = author->byRow.find(row); text != author->byRow.end()) {
                    Segments& segments = slot++ == texts.size()
                                             ? *texts.emplace_back(std::make_shared<Segments>())
                                             : *texts[slot - 1];
                    segments.padTo(row);
                    segments.add(text->second);
                }
            }
        }
        std::ranges::for_each(texts, [this](const auto& segments) { segments->padTo(m_rows.size()); });
        return texts;
    }

    TextFile& m_file;
    TextRole m_role = TextRole::Candidate;
    std::string m_author;
    std::string m_document;
    Attributes m_facts;
    bool m_isLeftOut = false;
    std::size_t m_count = 0;
    std::map<std::string, std::size_t> m_unnamedDocuments;
    std::unordered_map<std::string, std::size_t> m_rows;
    std::vector<Gathered> m_gathered;
};

/// The next in the document's order within `root`, without recursion, as markup may nest without end.
pugi::xml_node nextNode(pugi::xml_node node, pugi::xml_node root, bool entersIt) {
    if (entersIt && !node.first_child().empty()) {
        return node.first_child();
    }
    while (node != root && node.next_sibling().empty()) {
        node = node.parent();
    }
    return node == root ? pugi::xml_node() : node.next_sibling();
}

void readXml(std::string_view text, SegmentCollector& collector, const Progress& progress) {
    pugi::xml_document document;
    if (const auto result =
            document.load_buffer(text.data(), text.size(), pugi::parse_default, pugi::encoding_utf8);
        !result) {
        throw Error(fmt::format("line {} is not valid XML ({})",
                                1 + std::ranges::count(text.substr(0, result.offset), '\n'),
                                result.description()),
                    "Write < as &lt; within a segment, and close every element.");
    }
    for (pugi::xml_node node = document.first_child(); !node.empty();) {
        progress.throwIfCancelled();
        Attributes attributes;
        for (const pugi::xml_attribute attribute : node.attributes()) {
            attributes[lowerCase(attribute.name())] = attribute.value();
        }
        const std::string tag = lowerCase(node.name());
        std::string inner;
        for (pugi::xml_node part = node; tag == "seg" && !part.empty(); part = nextNode(part, node, true)) {
            inner += part.value();
        }
        if (tag == "seg") {
            collector.addSegment(attributes, inner);
        } else {
            collector.open(tag, attributes);
        }
        node = nextNode(node, document, tag != "seg");
    }
}

/// SGML's values need no quotation marks.
Attributes attributesInTag(std::string_view tag) {
    Attributes attributes;
    for (std::size_t equals = 0; (equals = tag.find('=')) != std::string_view::npos;) {
        const std::string_view before = trimmed(tag.substr(0, equals));
        tag = trimmed(tag.substr(equals + 1));
        const std::size_t start = tag.starts_with('"') || tag.starts_with('\'') ? 1 : 0;
        const std::size_t end =
            std::min(tag.find_first_of(start == 1 ? tag.substr(0, 1) : " \t\r\n", start), tag.size());
        attributes[lowerCase(before.substr(before.find_last_of(" \t\r\n") + 1))] =
            tag.substr(start, end - start);
        tag.remove_prefix(std::min(end + 1, tag.size()));
    }
    return attributes;
}

/// No XML parser takes these files, whose segments hold bare & and <. As in sacreBLEU, entities stay as they
/// are.
void readSgml(std::string_view text, SegmentCollector& collector, const Progress& progress) {
    const std::string lower = lowerCase(text);
    for (std::size_t open = text.find('<'); open != std::string_view::npos;) {
        progress.throwIfCancelled();
        const std::size_t close = text.find('>', open);
        const std::string_view tag = text.substr(open + 1, close - open - 1);
        const std::string name = lowerCase(tag.substr(0, tag.find_first_of(" \t\r\n/")));
        const bool holdsText = name == "seg" && !tag.ends_with('/');
        const std::size_t end = holdsText ? lower.find("</seg>", close) : close;
        if (end == std::string_view::npos ||
            (holdsText && contains(std::string_view(lower).substr(close, end - close), "<seg "))) {
            throw Error(fmt::format("the element in line {} is never closed",
                                    1 + std::ranges::count(text.substr(0, open), '\n')),
                        "End each segment with </seg>.");
        }
        if (name == "seg") {
            collector.addSegment(attributesInTag(tag),
                                 holdsText ? text.substr(close + 1, end - close - 1) : "");
        } else {
            collector.open(name, attributesInTag(tag));
        }
        open = text.find('<', end);
        if (!holdsText && lower.compare(std::min(open, text.size()), 6, "</seg>") == 0) {
            throw Error(fmt::format("line {} closes a segment that was not opened",
                                    1 + std::ranges::count(text.substr(0, open), '\n')),
                        "Open each with <seg id=\"N\">.");
        }
        open = holdsText ? text.find('<', end + 1) : open;
    }
}

} // namespace

bool isTestSetMarkup(std::string_view text) {
    if (!trimmed(text).starts_with('<')) {
        return false;
    }
    const std::string head = lowerCase(text.substr(0, 1 << 16));
    return (contains(head, "<seg ") || contains(head, "<seg>")) && contains(head, "</seg>");
}

void readMarkup(std::string_view text, TextFile& file, const Progress& progress) {
    SegmentCollector collector(file);
    const std::string_view start = trimmed(text);
    const bool isXml =
        start.starts_with("<?xml") || start.starts_with("<dataset") || start.starts_with("<mteval");
    if (isXml) {
        readXml(text, collector, progress);
    } else {
        readSgml(text, collector, progress);
    }
    collector.finish();
    if (file.segments == 0) {
        throw Error("its markup has no <seg> element",
                    "Give a test set as WMT writes it. To score the markup as text, use --format lines.");
    }
}

} // namespace loupe
