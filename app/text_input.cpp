#include "app/text_input.h"

#include "core/base/text.h"

#include <filesystem>
#include <fstream>
#include <iostream>

namespace loupe {

TextSource textSourceFor(const std::string& argument) {
    std::error_code ignored;
    if (argument != "-" && !std::filesystem::is_fifo(argument, ignored)) {
        return {argument};
    }
    TextSource source{argument == "-" ? "standard input" : argument};
    std::string& content = source.content.emplace();
    std::ifstream pipe(argument == "-" ? "" : argument, std::ios::binary);
    std::istream& stream = argument == "-" ? std::cin : pipe;
    for (std::array<char, 1 << 16> block{}; stream; content.append(block.data(), stream.gcount())) {
        if (content.size() > kMostTextBytes) {
            throw Error("it has more than the limit of " + formatBytes(kMostTextBytes), "Pass it in parts.",
                        source.name);
        }
        stream.read(block.data(), block.size());
    }
    if (content.empty()) {
        throw Error("it is empty", "Check the command that feeds it.", source.name);
    }
    return source;
}

} // namespace loupe
