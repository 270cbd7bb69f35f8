#pragma once

#include <string>

namespace loupe {

/// Porter's stemmer as NLTK varies it, since that is the one in rouge-score. `word` is lower-case ASCII.
void stemPorter(std::string& word);

} // namespace loupe
