// Something to record: two threads that build and evaluate random expression trees. Templates,
// virtual calls and recursion give long names and, the deeper the trees, many distinct stacks.
// Usage: workload SECONDS DEPTH
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace calculator {

using Random = std::minstd_rand;
using Variables = std::map<std::string, unsigned>;

struct Expression {
    virtual ~Expression() = default;
    virtual unsigned evaluate(Variables &variables) const = 0;
};
using Tree = std::unique_ptr<Expression>;

struct Variable : Expression {
    std::string name;
    explicit Variable(Random &random) : name("variable" + std::to_string(random() % 500)) {
    }
    unsigned evaluate(Variables &variables) const override {
        return variables[name]++;
    }
};

template <int Size> struct Median : Expression {
    std::vector<unsigned> values = std::vector<unsigned>(Size);
    explicit Median(Random &random) {
        std::generate(values.begin(), values.end(), std::ref(random));
    }
    unsigned evaluate(Variables &) const override {
        auto sorted = values;
        std::sort(sorted.begin(), sorted.end());
        return sorted[Size / 2];
    }
};

Tree grow(Random &random, int depth);

template <typename Operator> struct Binary : Expression {
    Tree left, right;
    Binary(Random &random, int depth) : left(grow(random, depth)), right(grow(random, depth)) {
    }
    unsigned evaluate(Variables &variables) const override {
        return Operator()(left->evaluate(variables), right->evaluate(variables));
    }
};

Tree grow(Random &random, int depth) {
    switch (random() % (depth ? 12 : 3)) {
    case 0:
        return std::make_unique<Variable>(random);
    case 1:
        return std::make_unique<Median<16>>(random);
    case 2:
        return std::make_unique<Median<128>>(random);
    case 3 ... 5:
        return std::make_unique<Binary<std::plus<>>>(random, depth - 1);
    case 6 ... 8:
        return std::make_unique<Binary<std::multiplies<>>>(random, depth - 1);
    default:
        return std::make_unique<Binary<std::bit_xor<>>>(random, depth - 1);
    }
}

void work(unsigned seed, double cpu_seconds, int depth) {
    Random random(seed);
    Variables variables;
    unsigned sum = 0;
    // Reading the clock is a system call, and costs as much as a small tree.
    for (unsigned trees = 1; trees % 64 || std::clock() < cpu_seconds * CLOCKS_PER_SEC; trees++)
        sum += grow(random, depth)->evaluate(variables);
    std::printf("%u\n", sum);
}

} // namespace calculator

int main(int argc, char **argv) {
    double cpu_seconds = argc > 1 ? std::strtod(argv[1], nullptr) : 1;
    int depth = argc > 2 ? std::atoi(argv[2]) : 2;
    std::thread other(calculator::work, 1, cpu_seconds, depth);
    calculator::work(2, cpu_seconds, depth);
    other.join();
}
