// what: live pages of secrets that lie among garbage keep the MADV_DONTDUMP that the program gave them
// mode: spill
// options: --cycle-every-ms 1
// resident: 1000
#include "case.h"
static char *volatile secrets[16];

static int left_out_of_dumps(void *page) {
    char line[512];
    int inside = 0, found = 0;
    FILE *maps = fopen("/proc/self/smaps", "r");
    for (uintptr_t from, to; fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%lx-%lx ", &from, &to) == 2)
            inside = from <= (uintptr_t)page && (uintptr_t)page < to;
        else if (inside && strncmp(line, "VmFlags:", 8) == 0)
            found = strstr(line, " dd") != NULL;
    }
    fclose(maps);
    return found;
}

int main(void) {
    for (int i = 0; i < 20000; i++) {
        char *page = fill(valloc(4096), 4096);
        if (i % 500 == 250 && i / 500 < 16) CHECK(madvise(secrets[i / 500] = page, 4096, MADV_DONTDUMP) == 0);
        if (i % 100 == 0) usleep(1000);
    }
    for (int i = 0; i < 16; i++) CHECK(intact(secrets[i], 4096) && left_out_of_dumps(secrets[i]));
    return finish();
}
