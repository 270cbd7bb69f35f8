#include "core/tokenizer/tokenizer.h"

#include <cstdlib>
#include <fstream>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
    std::ofstream("tokenizer.json", std::ios::binary) << std::string_view(bytes, size);
    try {
        const auto tokenizer = loupe::openTokenizer("tokenizer.json");
        loupe::CachingTokenizer caching(*tokenizer);
        std::vector<loupe::TokenId> ids = tokenizer->opening;
        for (const loupe::Token& token :
             caching.tokenize(" The ferry's [MASK] <s>left,\tat  10: Café 中 😀\n")) {
            ids.push_back(token.id);
        }
        tokenizer->decode(ids);
    } catch (const loupe::Error& error) {
        if (error.cause() == "there is not enough memory") {
            std::abort();
        }
    }
    return 0;
}
