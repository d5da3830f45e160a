// Gives the board's descriptor to processes that cannot open it through /proc, as format/channel.h describes.
#pragma once

#include "read/failure.h"

#include <poll.h>

struct admission;

struct admission *admission_open(int board_fd, GError **error);
void admission_close(struct admission *admission);

const char *admission_token(const struct admission *admission);
const char *admission_path(const struct admission *admission);

// Appends a struct pollfd for each descriptor that may have work for admission_serve(), which never waits.
void admission_list_descriptors(const struct admission *admission, GArray *watched);
void admission_serve(struct admission *admission);
