// Reads /proc for a process that cannot, since it is in a chroot or a sandbox or has no descriptor
// left. A process is given only files of its own that a scan needs.
#pragma once

#include "format/channel.h"
#include "format/request.h"

#include <glib.h>
#include <sys/types.h>

// The sender of a question by its pid in our namespace, or 0 if it cannot be told from others.
pid_t proc_proxy_find_sender(const struct channel_message *question);

struct proc_proxy;

struct proc_proxy *proc_proxy_new(void);
void proc_proxy_free(struct proc_proxy *proxy);

// Answers CHANNEL_READ.
int proc_proxy_read(struct proc_proxy *proxy, const struct channel_message *question, GBytes *path,
                    char *answer);
// Answers CHANNEL_CONFINING.
int proc_proxy_hold(struct proc_proxy *proxy, const struct channel_message *question);

// Answers a question that is known to come from the process. `answer` takes up to CHANNEL_PAYLOAD_MAX bytes.
int proc_proxy_read_for(struct proc_proxy *proxy, pid_t pid, const struct check_question *question,
                        char *answer);
