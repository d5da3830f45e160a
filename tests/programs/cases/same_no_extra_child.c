// what: a program that starts nothing has no child to wait for and one thread (which unshare and setns need)
// leaks: 0 0
// steady: yes
#include "case.h"
#include <dirent.h>

int main(void) {
    int threads = 0;
    for (int i = 0; i < 20000; i++) free(make(200));
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    DIR *dir = opendir("/proc/self/task");
    CHECK(dir != NULL);
    for (struct dirent *e; (e = readdir(dir));) threads += e->d_name[0] != '.';
    closedir(dir);
    CHECK(threads == 1);
    return finish();
}
