#include "core/checkpoint/carried_settings.h"

#include "core/base/credentials.h"
#include "core/base/json.h"
#include "core/base/ledger.h"
#include "core/base/lists.h"
#include "core/base/text.h"
#include "core/checkpoint/roles.h"
#include "core/checkpoint/settings.h"

#include <fmt/format.h>

#include <cmath>
#include <unordered_map>

namespace loupe {
namespace {

/// A command line or a pair names a credential in the item before it.
std::string nameOfItem(const std::string& path, const Value& list, std::size_t position) {
    const Value* before = position > 0 ? &list.at(position - 1) : nullptr;
    if (before == nullptr || before->kind != Value::Kind::String || contains(before->text(), "=")) {
        return path;
    }
    const bool isNamed = (before->text().starts_with("--") || list.entries.size() == 2) &&
                         (namesCredential(before->text()) || before->text() == "--token");
    return isNamed ? path + '/' + asUtf8(before->text().substr(before->text().find_first_not_of('-'))) : path;
}

/// Spells values as JSON, until the room is used up. Bytes, which JSON lacks, become null.
struct JsonSpeller {
    std::int64_t room;
    std::vector<std::string> hidden;
    std::vector<std::string> bytes;

    std::string safeText(const std::string& path, const Value& scalar) {
        const std::string text = asUtf8(describe(scalar));
        std::string safe = withoutCredentials(path, text);
        if (safe != text) {
            hidden.push_back(path);
        }
        room -= scalar.kind == Value::Kind::Bytes
                    ? room + 1
                    : std::ssize(safe) + 4; // bytes inside a container do not come here
        return safe;
    }

    Json spell(const std::string& path, const Value& value, int depth) {
        using enum Value::Kind;
        constexpr int kDeepest = 100;
        room -= depth > kDeepest ? room + 1 : 4;
        if (value.kind == Bytes) {
            bytes.push_back(path);
        }
        if (room < 0 || value.kind == None || value.kind == Bytes) {
            return {};
        }
        if (value.kind == Bool || value.kind == Integer) {
            return value.kind == Bool ? Json(value.integer() != 0) : Json(value.integer());
        }
        if (!value.isContainer()) {
            return value.kind == Real && std::isfinite(value.real()) ? Json(value.real())
                                                                     : Json(safeText(path, value));
        }
        const Value* credential = credentialNamedIn(value);
        Json json = value.kind == Dict ? Json::object() : Json::array();
        for (std::size_t position = 0; position < value.entries.size() && room >= 0; ++position) {
            if (value.kind == Dict) {
                const std::string key = withoutCredentials("", asUtf8(value.nameOf(position)));
                const std::string name = credential != nullptr && (key == "value" || key == "val")
                                             ? asUtf8(credential->text())
                                             : key;
                room -= std::ssize(key);
                json[key] = spell(fmt::format("{}/{}", path, name), value.at(position), depth + 1);
            } else {
                json.push_back(spell(nameOfItem(path, value, position), value.at(position), depth + 1));
            }
        }
        return json;
    }
};

bool holdsTensors(const Value& plain, std::unordered_map<const Value*, bool>& known) {
    if (!plain.isContainer()) {
        return plain.kind == Value::Kind::Tensor;
    }
    if (!known.contains(&plain)) {
        const bool holds = std::ranges::any_of(
            plain.entries, [&](const Entry& entry) { return holdsTensors(*entry.value, known); });
        known[&plain] = holds;
    }
    return known[&plain];
}

} // namespace

void CarriedSettings::addMetadataOf(const Checkpoint& checkpoint) {
    for (std::size_t position = 0;
         checkpoint.metadata != nullptr && position < checkpoint.metadata->entries.size(); ++position) {
        add(checkpoint.metadata->nameOf(position), checkpoint.metadata->at(position));
    }
}

void CarriedSettings::addTree(const Value& plain, Scope scope) {
    std::unordered_map<const Value*, bool> known;
    walk(plain, [&](const Visit& visit) {
        const bool isLightningsProgress = visit.path == "callbacks" || visit.path == "loops";
        if (scope == Scope::Model && (isLightningsProgress || isTrainingState(visit.path + '/'))) {
            return false;
        }
        if (holdsTensors(visit.value, known)) {
            return true;
        }
        if (visit.path ==
            "format") { // transformers refuses a file that has anything but a library's name there
            m_unfit.push_back(visit.path);
        } else {
            add(visit.path, visit.value);
        }
        return false;
    });
}

void CarriedSettings::add(const std::string& name, const Value& value) {
    JsonSpeller speller{m_room};
    std::string text =
        value.isContainer() ? speller.spell(name, value, 0).dump() : speller.safeText(name, value);
    if (speller.room < 0 || std::ssize(text) > m_room || m_kept.contains(asUtf8(name))) {
        m_room -= std::min<std::int64_t>(m_room, std::ssize(text)); // or many such would take without end
        m_unfit.push_back(name);
        return;
    }
    m_room -= std::ssize(text) + std::ssize(name);
    m_kept[asUtf8(name)] = std::move(text);
    append(m_unfit, speller.bytes);
    append(m_hidden, speller.hidden);
}

void CarriedSettings::keepSharedWith(const CarriedSettings& other) {
    for (const auto& [name, text] : other.m_kept) {
        if (!m_kept.contains(name) && std::ranges::count(m_differing, name) == 0) {
            m_differing.push_back(name);
        }
    }
    std::erase_if(m_kept, [&](const auto& entry) {
        const auto found = other.m_kept.find(entry.first);
        const bool differs = found == other.m_kept.end() || found->second != entry.second;
        if (differs) {
            m_differing.push_back(entry.first);
        }
        return differs;
    });
    std::erase(m_differing, "format");
}

void CarriedSettings::addWarnings(std::vector<std::string>& warnings) const {
    for (const auto& [names, lead] : {std::pair(&m_unfit, "Left out, as the output cannot hold them"),
                                      {&m_differing, "Left out, as the checkpoints do not agree on them"},
                                      {&m_hidden, "Hidden in the output, as they hold credentials"}}) {
        if (!names->empty()) {
            warnings.push_back(fmt::format("{}: {}.", lead, listNames(*names, kMostSettingsNamed)));
        }
    }
}

} // namespace loupe
