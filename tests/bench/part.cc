// One unit of a large program: over a megabyte of DWARF, and code of its own that runs at start-up.
// The benchmark links a few hundred copies of it.
#include <algorithm>
#include <ctime>
#include <map>
#include <regex>
#include <string>
#include <vector>

namespace {

struct Word {
    std::string text;
    bool operator<(const Word &other) const {
        return text < other.text;
    }
};

size_t count_words() {
    const std::regex pattern("[1-5]+(0|9)");
    std::map<Word, int> counts;
    for (std::clock_t end = std::clock() + CLOCKS_PER_SEC / 50; std::clock() < end;) {
        std::vector<Word> words;
        for (unsigned i = 0; i < 1000; i++)
            words.push_back({std::to_string(i * 2654435761u)});
        std::sort(words.begin(), words.end());
        for (const Word &word : words)
            counts[word] += std::regex_search(word.text, pattern);
    }
    return counts.size();
}

const size_t distinct_words = count_words();

} // namespace

__attribute__((weak)) int main() {
    return distinct_words == 0;
}
