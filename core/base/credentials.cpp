#include "core/base/credentials.h"

#include "core/base/name_filter.h"

namespace loupe {
namespace {

bool namesCredential(std::string_view name) {
    // Models have tokens and keys of their own, so those two words count only alone or after certain others.
    static const NameFilter kCredential(
        R"((?ix) pass(word|wd|phrase) | secret | credential | authori[sz]ation | webhook | connection[_.-]?string
          | (^|[/_.-]) (pwd|pass|dsn|cookie|auth) $
          | (^|[/.]) token $
          | (?<![a-z]) (hub|hf|huggingface|wandb|comet|neptune|mlflow|clearml|openai|anthropic|github|gitlab|gh|slack|
                        bot|telegram|discord|kaggle|aws|s3|sas|ssh|account|license|refresh|session|bearer|client)
            [/_.-]? (token|key) $
          | (api|access|auth|private) [/_.-]? (token|key) s? (_?id)? ($|/))");
    return kCredential.matches(name);
}

} // namespace

std::string withoutCredentials(std::string_view name, std::string_view value) {
    static const NameFilter kNothingToHide(R"((?i)^(none|null|true|false|""|\[\]|<\w+>|)$)");
    if (namesCredential(name) && !kNothingToHide.matches(value)) {
        return std::string(kHiddenCredential);
    }
    static const NameFilter kKnownByForm(
        R"re((?x) \b(hf_[A-Za-z0-9]{30,} | sk-[\w-]{20,} | gh[pousr]_\w{30,} | github_pat_\w{30,} | glpat-[\w-]{20,}
                   | xox[abprs]-[\w-]{10,} | A[KS]IA[A-Z0-9]{16} | AIza[\w-]{35} | wandb_v1_\w{30,}
                   | eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})
          | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----(?s:.*)
          | ://[^\s/:@]*:\K[^\s/]+(?=@)
          | \bBearer\ \K[\w.~+/=-]{16,}
          | (?i: (password|passwd|secret|signature|\bsig|(api|access|secret)[_-]?key|(hub|hf|api|access|auth)[_-]?token|[-?&]token)
                 (= | ["']:\ ?["']) ) \K [^\s&"',]+
          | (?i: --[\w-]*(password|secret|api[_-]key|(hub|hf|access|auth)[_-]token) | --token) ,?\ \K [^\s,\]]+)re");
    return kKnownByForm.replaced(value, kHiddenCredential);
}

} // namespace loupe
