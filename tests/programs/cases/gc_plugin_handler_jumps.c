// what: a handler that an RTLD_DEEPBIND plugin installed jumps out of pause(); the thread then computes
//       with data that only it holds
// mode: free
// options: --cycle-every-ms 1 --poison
// resident: 1000
// plugin: yes
// libs: -ldl
#include "case.h"
#ifdef PLUGIN
int plugin_install(void (*handler)(int)) {
    return sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
}
#else
#include <dlfcn.h>
#include <setjmp.h>
static sigjmp_buf woken;
static volatile int stop;

static void on_signal(int number) {
    siglongjmp(woken, 1);
}
static NOINLINE void compute(void) {
    uintptr_t word = make_inverted(64);
    scrub();
    void *data = (void *)~word;
    __asm__ volatile("" : "+r"(data));
    __atomic_add_fetch(&arrivals, 1, __ATOMIC_SEQ_CST);
    while (!stop) __asm__ volatile("" : "+r"(data));
    CHECK(intact(data, 64));
}
static void *work(void *unused) {
    if (!sigsetjmp(woken, 1)) park();
    compute();
    return NULL;
}

int main(int argc, char **argv) {
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND);
    CHECK(plugin != NULL);
    CHECK(((int (*)(void (*)(int)))dlsym(plugin, "plugin_install"))(on_signal) == 0);
    pthread_t worker = start(work, NULL);
    await(1);
    CHECK(pthread_kill(worker, SIGUSR1) == 0);
    await(2);
    churn(100);
    stop = 1;
    join(worker);
    return finish();
}
#endif
