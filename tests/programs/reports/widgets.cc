// Loses a polymorphic object, which holds a vector's storage, through a template and a local class.
#include "case.h"

#include <vector>

namespace shop {

struct widget {
    virtual ~widget() = default;
    std::vector<int> sizes;
};

namespace {
inline __attribute__((always_inline)) widget *hidden_new() {
    return new widget; // in hidden_new
}
} // namespace

template <typename T> NOINLINE void stock(T size) {
    struct clerk {
        static NOINLINE void order(T wanted) {
            widget *made = hidden_new();
            made->sizes.resize(wanted); // in order
            ESCAPE(made);
        } // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
    };
    clerk::order(size);
    BARRIER();
}

} // namespace shop

int main() {
    shop::stock(3);
    return finish();
}
