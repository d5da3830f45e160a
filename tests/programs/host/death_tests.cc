// googletest runs each statement in a child, which its "threadsafe" style clones on a stack of one page.
#include <csignal>
#include <cstdlib>
#include <gtest/gtest.h>
#include <thread>

TEST(Death, ByAbort) {
    EXPECT_DEATH((fputs("last words", stderr), abort()), "last words");
}

TEST(Death, ByExit) {
    EXPECT_EXIT(exit(3), testing::ExitedWithCode(3), "");
}

TEST(Death, BySignal) {
    EXPECT_EXIT(raise(SIGTERM), testing::KilledBySignal(SIGTERM), "");
}

TEST(Death, InAThread) {
    EXPECT_EXIT(std::thread([] { _exit(5); }).join(), testing::ExitedWithCode(5), "");
}
