// A pool's worker loses a GError, and is still there when main returns.
#include <glib.h>

static GAsyncQueue *done;

static void work(gpointer path, gpointer unused) {
    GError *error = NULL;
    gchar *text = NULL;
    g_file_get_contents(path, &text, NULL, &error);
    g_async_queue_push(done, path);
}

int main(void) {
    static GThreadPool *volatile pool;
    done = g_async_queue_new();
    pool = g_thread_pool_new(work, NULL, 2, TRUE, NULL);
    g_thread_pool_push(pool, "/nonexistent", NULL);
    g_async_queue_pop(done);
    return 0;
}
