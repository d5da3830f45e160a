// For syscall(), and since older headers lack it.
#pragma once

int execveat(int directory, const char *path, char *const arguments[], char *const environment[], int flags);
