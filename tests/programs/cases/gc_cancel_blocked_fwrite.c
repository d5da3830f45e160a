// what: a thread that has been blocked in fwrite on a full pipe, while main made garbage, can still be
//       cancelled
// mode: reclaim
#include "case.h"
static char text[1 << 20];

static void *writer(void *stream) {
    arrive();
    fwrite(text, 1, sizeof text, stream);
    return NULL;
}

int main(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    FILE *out = fdopen(ends[1], "w");
    setvbuf(out, NULL, _IONBF, 0);
    pthread_t thread = start(writer, out);
    await(1);
    churn(100);
    usleep(200000);
    CHECK(pthread_cancel(thread) == 0);
    void *result;
    CHECK(pthread_timedjoin_np(thread, &result, &(struct timespec){time(NULL) + 3}) == 0);
    CHECK(result == PTHREAD_CANCELED);
    return finish();
}
