#pragma once

#include "core/base/config_view.h"
#include "core/tokenizer/vocabulary.h"

#include <map>

namespace loupe {

/// What transformers saves beside a tokenizer. AutoTokenizer builds its class from these, and they overrule
/// tokenizer.json.
class SideFiles {
public:
    explicit SideFiles(const Path& folder);

    /// Those that may be there.
    const std::vector<Path>& files() const { return m_files; }

    /// Whether the configs or the model's type name a class with rules of its own.
    bool namesClass() const { return !m_class.empty() && m_class != "generic"; }
    bool isBert() const;

    /// For a bare list of tokens that is BERT's by its looks, and whose letter case must be told from them.
    void assumeBert(bool lowers);

    /// Changes a description in tokenizer.json's form to what the class would make of it. `isWhole` says that
    /// it is from such a file; otherwise it has only its model. Two keys are our own: "clean_up_spaces", and
    /// an added token's "cut_out".
    void applyTo(Json& description, bool isWhole) const;

    /// Throws if the class, or one of its settings, would give other ids than the description.
    void refuseUnapplied(bool isWhole) const;

    /// By role, as "eos_token": what a chat template is given.
    std::map<std::string, std::string> namedSpecialTokens() const;
    void assignRoles(Vocabulary& vocabulary) const;

private:
    Json specialToken(const char* role) const;
    Json templateOf(const char* openingRole, const char* closingRole) const;
    void applyBert(Json& description) const;
    void applyByteLevel(Json& description) const;
    void applySentencePiece(Json& description) const;
    void applyToAnyClass(Json& description) const;
    void addTokens(Json& description) const;

    ConfigView m_config;
    Json m_specialTokens; ///< by role, as "pad_token"; a list for the roleless ones
    Json m_addedTokens;   ///< by id
    std::string m_class;

    bool m_lowers = true;
    std::vector<Path> m_files;
};

} // namespace loupe
