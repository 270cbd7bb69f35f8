#include "tests/support/hub/downloads.h"

#include "core/hub/hub.h"

namespace loupe::test {

Path downloaded(const std::string& name, std::string& failure, bool withTokenizer) {
    try {
        std::vector<std::string> warnings;
        return (withTokenizer ? locateLanguageModel : locateModel)("hf:" + name, {}, warnings);
    } catch (const Error& error) {
        failure = error.what();
        return {};
    }
}

} // namespace loupe::test
