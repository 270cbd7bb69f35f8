#include "core/base/credentials.h"

#include "core/base/name_filter.h"

namespace loupe {
namespace {

/// How the name of a credential ends, for a pattern that ignores case and spaces. Models have tokens and keys
/// of their own, so those two words count only after certain others.
constexpr std::string_view kCredentialName = R"(
    (?: pass(?:word|wd|phrase) | secret | credential | authori[sz]ation | webhook | connection[_.-]?string
      | (?<![a-z]) (?:hub|hf|huggingface|wandb|comet|neptune|mlflow|clearml|openai|anthropic|github|gitlab|gh|slack|
                      bot|telegram|discord|kaggle|aws|s3|sas|ssh|account|license|refresh|session|bearer|client)
        [/_.-]? (?:token|key) s? (?![a-z])
      | (?:api|access|auth|private) [/_.-]? (?:token|key) s? (?![a-z]) ))";

/// Keys and passwords that show themselves by their form, or by what stands before them in a text.
std::string patternOfCredentials() {
    const std::string name = "(?i:" + std::string(kCredentialName) + R"([\w-]{0,40}))";
    const std::string value = R"re(\K (?! (?i:none|null|true|false|\d{1,5}) (?![^\s&"',;)\]}\\]) )
                                    (?: (?<=') [^'\n\\]+ | (?<=") [^"\n\\]+ | (?:(?:Bearer|Basic)\ )? [^\s&"',;)\]}\\]+ ))re";
    return R"re((?x) \b(hf_[A-Za-z0-9]{30,} | sk-(?=[\w-]{0,40}\w{16})[\w-]{20,} | gh[pousr]_\w{30,} | github_pat_\w{30,}
                     | glpat-[\w-]{20,} | xox[abprs]-[\w-]{10,} | A[KS]IA[A-Z0-9]{16} | AIza[\w-]{35} | wandb_v1_\w{30,}
                     | eyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,})
          | -----BEGIN[A-Z\ ]*PRIVATE\ KEY-----(?s:.*)
          | ://[^\s/:@]*:(?!\d+/)\K[^\s"]{1,200}(?=@) | ://\K[\w-]{20,}(?=@)
          | \bBearer\ \K[\w.~+/=-]{16,} | \bwandb\ login\ (--\w+\ )*\K\w{20,}
          | (?:)re" +
           name +
           R"re(| (?i: signature | \bsig | (?<![\w.])token | [?&]key) ) \\*["']? \ * [:=] \ * \\*["']?)re" +
           value + "| (?: --(?i:[a-z_-]{0,40}?)" + name + R"re(| --token ) ["']? ,? \ ["']?)re" + value +
           R"re(| [\[(] ["']? \w{0,40}?)re" + name + R"re(["']? ,\ ["']? (?=[^,]*[\])]))re" + value;
}

} // namespace

bool namesCredential(std::string_view name) {
    static const NameFilter kCredential("(?ix)" + std::string(kCredentialName) +
                                        R"(| (^|[/_.-]) (pwd|pass|dsn|cookie|auth) $ | (^|[/.]) token $
                                           | (^|/) (tokens|keys) / (hf|huggingface|wandb|github|openai) $)");
    return kCredential.matches(name);
}

std::string withoutCredentials(std::string_view name, std::string_view value) {
    static const NameFilter kNothingToHide(R"((?i)^(none|null|true|false|""|\[\]|<\|?\w+\|?>|)$)");
    // A class may be called "cookie" or "secret", and then has a small number.
    static const NameFilter kSmallNumber(R"(^\d{1,5}$)");
    static const NameFilter kPassword("(?i)passw");
    const bool isHarmless =
        kNothingToHide.matches(value) || (kSmallNumber.matches(value) && !kPassword.matches(name));
    if (!isHarmless && namesCredential(name)) {
        return std::string(kHiddenCredential);
    }
    static const NameFilter kKnownByForm(patternOfCredentials());
    return kKnownByForm.replaced(value, kHiddenCredential);
}

} // namespace loupe
