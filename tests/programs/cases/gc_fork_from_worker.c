// what: a worker forks, and the child keeps its data in a struct that is a local of main
// mode: free
// options: --cycle-every-ms 1 --poison
#include "case.h"
struct server {
    void *volatile sessions[64];
};

static void *work(void *argument) {
    struct server *server = argument;
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 64; i++) server->sessions[i] = chain(i);
        scrub();
        churn(80);
        for (int i = 0; i < 64; i++) CHECK(chain_intact(server->sessions[i], i));
        _exit(0);
    }
    CHECK(wait_status(child) == 0);
    return NULL;
}

int main(void) {
    struct server server = {0};
    join(start(work, &server));
    return finish();
}
