// Exits with C++ objects in a global container, a list on a thread's stack, and one lost object.
#include <pthread.h>
#include <unistd.h>

#include <memory>
#include <vector>

namespace shop {
struct item {
    virtual ~item() = default;
};
struct book : item {
    char title[500] = {};
};
struct pen : item {
    char colour[100] = {};
};
std::vector<std::unique_ptr<item>> *catalogue;
} // namespace shop

struct job {
    job *next;
    char data[992];
};

static pthread_barrier_t ready;

__attribute__((noinline)) static job *queue_job(job *next) {
    return new job{next, {}};
}

static void *work(void *) {
    pthread_setname_np(pthread_self(), "packer");
    job *volatile jobs = nullptr;
    for (volatile int i = 0; i < 30; i = i + 1) jobs = queue_job(jobs);
    pthread_barrier_wait(&ready);
    for (;;) pause();
}

__attribute__((noinline)) static void stock_up() {
    shop::catalogue = new std::vector<std::unique_ptr<shop::item>>;
    for (volatile int i = 0; i < 400; i = i + 1) shop::catalogue->push_back(std::make_unique<shop::book>());
}

__attribute__((noinline)) static void lose_pen() {
    __asm__ volatile("" : : "r"(new shop::pen) : "memory");
} // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)

int main() {
    pthread_t thread;
    pthread_barrier_init(&ready, nullptr, 2);
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_barrier_wait(&ready);
    lose_pen();
    stock_up();
}
