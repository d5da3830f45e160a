// Whether a result passes, and the exit status that follows. Nothing else decides either.
#pragma once

enum exit_status {
    STATUS_CLEAN = 0,
    STATUS_NEW_LEAKS = 23,
    STATUS_UNCHECKED = 24,
    STATUS_OWN_ERROR = 125,
    STATUS_CANNOT_EXECUTE = 126,
    STATUS_NOT_FOUND = 127,
};

// What was found, whatever the options make of it.
enum grade { GRADE_CLEAN, GRADE_INCOMPLETE, GRADE_FAILED };

struct ruling {
    enum grade grade;
    int status; // to exit with, unless leaksweep fails to deliver the report
};

struct result;

struct ruling status_decide(const struct result *result);
