// Names source files as code hosts do: from the top of their repository.
#pragma once

struct repository;

// The git checkout that the working directory is in, or else that directory.
struct repository *repository_new(void);
void repository_free(struct repository *repository);

// The path from the top, or NULL if the file is outside. When the working directory is in no checkout, as a
// build directory may be, the file's own checkout counts. The result lives as long as `repository`.
const char *repository_relative_path(struct repository *repository, const char *path);
