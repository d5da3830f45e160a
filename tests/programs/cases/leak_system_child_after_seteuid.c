// what: system() runs a leaking program while the effective user differs from the real one, so the loader
//       ignores preloads
// leaks: 1 200
// honest: yes
// root: yes
#include "case.h"

int main(int argc, char **argv) {
    if (argc == 2) {
        lose(200);
        scrub();
        return 5;
    }
    char command[4200];
    snprintf(command, sizeof command, "'%s' child", argv[0]);
    CHECK(seteuid(65534) == 0);
    int status = system(command);
    CHECK(seteuid(0) == 0);
    CHECK(status == 5 << 8);
    return finish();
}
