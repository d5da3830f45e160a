// Leaks through C++ functions whose names or frames differ from build to build. Each has its own size.
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

static void *volatile sink;

namespace app {
namespace {
struct pool {
    void grow() {
        sink = new char[201];
    }
};
} // namespace

static void local_helper(int size) {
    sink = new char[size];
}

template <typename T> T *make() {
    return new T;
}

struct record {
    char bytes[203];
};

struct holder {
    holder() {
        sink = new char[204];
    }
};

void with_lambda() {
    std::function<void()> call = [] { sink = new char[205]; };
    call();
    [] { sink = new char[206]; }();
}

void with_containers() {
    auto *numbers = new std::vector<int>;
    numbers->resize(100);
    sink = numbers;
}

void with_string() {
    alignas(std::string) char place[sizeof(std::string)];
    auto *text = new (place) std::string(300, 'x');
    sink = &text->front();
    new (place) std::string;
}
} // namespace app

static app::holder global; // NOLINT(cert-err58-cpp): the initializer is what leaks

int main() {
    app::pool().grow();
    app::local_helper(202);
    sink = app::make<app::record>();
    app::with_lambda();
    app::with_containers();
    app::with_string();
    sink = nullptr;
}
