// what: exceptions and pthread_cancel unwind frames that allocated, and malloc is no cancellation point
// leaks: 0 0
#include "case.h"
#include <stdexcept>

static int released, survived;
struct owner {
    void *p = make(48);
    ~owner() {
        free(p);
        released++;
    }
};

static NOINLINE void descend(int depth, bool cancel) {
    owner held;
    if (depth > 1)
        descend(depth - 1, cancel);
    else if (!cancel)
        throw std::runtime_error("a message too long for a short string");
    else {
        pthread_cancel(pthread_self());
        for (int i = 0; i < 20000; i++) free(make(16 + i % 500));
        survived = 1;
        pthread_testcancel();
    }
}

static void *worker(void *) {
    descend(10, true);
    return nullptr;
}

int main() {
    void *result;
    for (int i = 0; i < 100; i++) {
        try {
            descend(10, false);
        } catch (const std::runtime_error &) {
        }
    }
    CHECK(released == 1000);
    CHECK(pthread_join(start(worker, nullptr), &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(survived && released == 1010);
    return finish();
}
