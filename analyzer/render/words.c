#include "render/words.h"

#include <inttypes.h>
#include <signal.h>

enum { KIBI = 1024, GROUP_DIGITS = 3, LONGEST_COMMAND = 160 };

G_GNUC_PRINTF(1, 2) static struct words words_of(const char *format, ...) {
    struct words words;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

struct words words_number(uint64_t number) {
    struct words digits = words_of("%" PRIu64, number);
    struct words words = {""};
    char *end = words.text;
    for (size_t i = 0, count = strlen(digits.text); i < count; i++) {
        if (i > 0 && (count - i) % GROUP_DIGITS == 0) *end++ = ',';
        *end++ = digits.text[i];
    }
    return words;
}

struct words words_count(uint64_t count, const char *noun) {
    const char *plural = g_str_has_suffix(noun, "s") ? "es" : "s";
    return words_of("%s %s%s", words_number(count).text, noun, count == 1 ? "" : plural);
}

struct words words_bytes(uint64_t bytes) {
    if (bytes < KIBI) return words_of("%" PRIu64 " B", bytes);
    const char *unit = "KMGTPE";
    double size = (double)bytes / KIBI;
    for (; size >= KIBI - 0.05; unit++) size /= KIBI;
    return words_of("%.1f %ciB", size, *unit);
}

struct words words_amount(struct leaks_amount amount) {
    return words_of("%s in %s", words_bytes(amount.bytes).text, words_count(amount.blocks, "block").text);
}

static void append_cycles(GString *text, const struct leak *leak) {
    uint64_t length = leak->cycle_blocks / leak->cycles;
    if (leak->cycles == 1)
        g_string_append_printf(text, "a cycle of %s", words_number(length).text);
    else if (leak->cycle_blocks % leak->cycles == 0)
        g_string_append_printf(text, "%s cycles of %s", words_number(leak->cycles).text,
                               words_number(length).text);
    else
        g_string_append_printf(text, "%s cycles of %s in all", words_number(leak->cycles).text,
                               words_number(leak->cycle_blocks).text);
    if (leak->direct.blocks > leak->cycle_blocks)
        g_string_append_printf(text, " and %s",
                               words_count(leak->direct.blocks - leak->cycle_blocks, "lone block").text);
    if (leak->class_name) g_string_append_printf(text, " (%s)", leak->class_name);
}

char *words_leak(const struct leak *leak) {
    GString *text = g_string_new(words_amount(leak->total).text);
    uint64_t held = leak->total.blocks - leak->direct.blocks;
    if (leak->cycles || held || leak->class_name) g_string_append(text, ": ");
    if (leak->cycles)
        append_cycles(text, leak);
    else if (leak->class_name)
        g_string_append_printf(text, "%s of class %s", words_count(leak->direct.blocks, "object").text,
                               leak->class_name);
    else if (held)
        g_string_append(text, words_count(leak->direct.blocks, "block").text);
    if (held) g_string_append_printf(text, ", holding %s more", words_number(held).text);
    const struct baseline_entry *outgrown =
        leak->verdict.status == LEAK_NEW ? leak->verdict.match.entry : NULL;
    if (outgrown) g_string_append_printf(text, ", up from %s", words_bytes(outgrown->amount.bytes).text);
    return g_string_free(text, false);
}

char *words_function(const struct frame *frame) {
    if (frame->function) return g_strdup(frame->function);
    return g_strdup_printf("%s+0x%" PRIx64, frame->module->name, frame->address);
}

char *words_place(const struct frame *frame) {
    if (frame->line) return g_strdup_printf("%s:%u", frame->file, frame->line);
    return g_strdup(frame->file ? frame->file : frame->module->name);
}

char *words_origin(const struct stack *stack) {
    if (stack->count == 0) return g_strdup("an unknown place");
    const struct frame *frame = stack->frames[stack->own];
    if (!frame->function && !frame->file) return words_function(frame);
    g_autofree char *function = words_function(frame);
    g_autofree char *place = words_place(frame);
    return g_strdup_printf("%s (%s)", function, place);
}

static bool needs_quotes(const char *word) {
    for (const char *at = word; *at; at++)
        if (!g_ascii_isalnum(*at) && !strchr("_-+=./:,@%", *at) && (unsigned char)*at < 0x80) return true;
    return !*word;
}

char *words_quote(const char *word) {
    return needs_quotes(word) ? g_shell_quote(word) : g_strdup(word);
}

char *words_command(const struct process *process) {
    if (!process->arguments[0]) return g_strdup(process->executable);
    GString *text = g_string_new(NULL);
    for (const char **word = process->arguments; *word; word++) {
        g_autofree char *quoted = words_quote(*word);
        g_string_append_printf(text, "%s%s", text->len ? " " : "", quoted);
    }
    return g_string_free(text, false);
}

char *words_short_command(const struct process *process) {
    g_autofree char *command = words_command(process);
    return g_strdup_printf("%.*s%s", LONGEST_COMMAND, command,
                           strlen(command) > LONGEST_COMMAND ? "..." : "");
}

char *words_process(const struct process *process) {
    // One binary may have several names, but argv[0] may also be a title or a login shell's "-bash".
    const char *called = process->arguments[0] ? basename(process->arguments[0]) : "";
    bool is_name = *called && *called != '-' && !strchr(process->arguments[0], ' ');
    return g_strdup_printf("%s (pid %u)", is_name ? called : basename(process->executable),
                           process->header.pid);
}

char *words_hits(const GArray *hits) {
    if (hits->len == 1) return words_process(g_array_index(hits, struct leak_hit, 0).process);
    return g_strdup(words_count(hits->len, "process").text);
}

// Those that end a process. glibc has their names only from 2.32 on.
static struct words signal_name(int number) {
#define NAMED(name) [SIG##name] = #name
    static const char *const names[NSIG] = {NAMED(HUP),  NAMED(INT),  NAMED(QUIT),   NAMED(ILL),  NAMED(TRAP),
                                            NAMED(ABRT), NAMED(BUS),  NAMED(FPE),    NAMED(KILL), NAMED(USR1),
                                            NAMED(SEGV), NAMED(USR2), NAMED(PIPE),   NAMED(ALRM), NAMED(TERM),
                                            NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(IO),
                                            NAMED(PWR),  NAMED(SYS)};
    const char *name = number > 0 && number < NSIG ? names[number] : NULL;
    return name ? words_of("SIG%s", name) : words_of("signal %d", number);
}

static char *words_death(int signal) {
    switch (signal) {

    case SIGSEGV:
    case SIGBUS:
    case SIGILL:
    case SIGFPE:
    case SIGABRT:
    case SIGTRAP:
    case SIGSYS: return g_strdup_printf("crashed with %s", signal_name(signal).text);
    default: return g_strdup_printf("was killed by %s", signal_name(signal).text);
    }
}

char *words_outcome(const struct process *process) {
    int detail = process->header.detail;
    switch ((enum leaks_outcome)process->header.outcome) {
    case LEAKS_EXITED: return g_strdup_printf("exited %d", detail);
    case LEAKS_SIGNALLED: return g_strdup_printf("ended by %s", signal_name(detail).text);
    case LEAKS_SCANNED: return g_strdup("was scanned while it ran");
    case LEAKS_TURNED_OFF: return g_strdup("turned the check off with __lsan_is_turned_off()");
    case LEAKS_REPLACED: return g_strdup("went on to run another program");
    case LEAKS_KILLED:
        return detail ? words_death(detail) : g_strdup("ended without a check, and nobody saw how");
    case LEAKS_STILL_RUNNING: return g_strdup("is still running");
    case LEAKS_STATIC: return g_strdup("is statically linked");
    case LEAKS_SETUID: return g_strdup("is setuid or otherwise privileged");
    case LEAKS_NOT_LOADED: return g_strdup("did not load the library, or could not reach the launcher");
    case LEAKS_OWN_MALLOC: return g_strdup("has its own malloc");
    case LEAKS_NO_PROC: return g_strdup_printf("could not read /proc (%s)", strerror(detail));
    case LEAKS_NO_MEMORY: return g_strdup("had no memory left for the scan");
    case LEAKS_IN_ALLOCATOR: return g_strdup("ended in the middle of an allocation");
    case LEAKS_SANDBOXED: return g_strdup("has a seccomp filter that forbids the scan");
    case LEAKS_RAW_EXIT:
        return g_strdup_printf("exited %d by a system call that the library does not see", detail);
    case LEAKS_VALGRIND: return g_strdup("runs under Valgrind");
    case LEAKS_DAMAGED_HEAP: return g_strdup("wrote over the heap's own records");
    case LEAKS_UNHEARD:
        return g_strdup_printf("may have been missed: %d messages did not reach the launcher", detail);
    }
    return g_strdup("gave a reason that only a newer leaksweep knows");
}

static void append_clause(GString *text, const char *separator, const char *clause, const char *rest) {
    g_string_append_printf(text, "%s%s%s", text->len ? separator : "", clause, rest);
}

char *words_gaps(const struct process *process) {
    uint32_t gaps = process->header.gaps;
    if (!gaps) return NULL;
    GString *text = g_string_new(NULL);
    if (gaps & LEAKS_GAP_THREAD) append_clause(text, ", ", "a thread did not stop", "");
    if (gaps & LEAKS_GAP_KERNEL_QUEUE) append_clause(text, ", ", "io_uring or AIO may hold pointers", "");
    if (gaps & LEAKS_GAP_MEMORY) append_clause(text, ", ", "a mapping could not be read", "");
    if (gaps & LEAKS_GAP_SIGNALS) append_clause(text, ", ", "a queued signal may hold a pointer", "");
    if (gaps & LEAKS_GAP_DESCRIPTORS) append_clause(text, ", ", "epoll sets or pipes could not be read", "");
    if (!text->len) append_clause(text, "", "some roots could not be read", "");
    return g_string_free(text, false);
}

char *words_unchecked(const struct process *process) {
    g_autofree char *name = words_process(process);
    g_autofree char *reason = words_outcome(process);
    g_autofree char *command = words_short_command(process);
    return g_strdup_printf("%s %s: %s", name, reason, command);
}

static const struct {
    const char *name, *phrase;
} match_reasons[MATCH_REASON_COUNT] = {
    [MATCH_ADDRESSES] = {"addresses", "the same addresses"},
    [MATCH_SIZE] = {"size", "the same functions and block size"},
    [MATCH_FILE] = {"file", "the same functions and source file"},
    [MATCH_PROGRAM] = {"program", "the same functions and program"},
    [MATCH_ANY_CALLER] = {"any-caller", "the entry accepts any caller"},
    [MATCH_HIDDEN_TOTAL] = {"hidden-total", "the same total, and the same functions but for hidden ones"},
    [MATCH_HIDDEN_SIZE] = {"hidden-size", "the same block size, and the same functions but for hidden ones"},
    [MATCH_TWIN] = {"twin", "the same total and callers, through a twin of a function that is known to leak"},
    [MATCH_RECURSION] = {"recursion", "a known leak at another depth of recursion"},
    [MATCH_ANOTHER_LINE] = {"another-line", "a known leak reached from another line"},
    [MATCH_TOTAL] = {"total", "the same functions and total"},
};

const char *words_match_name(enum match_reason reason) {
    return match_reasons[reason].name;
}

char *words_match(const struct match *match) {
    return g_strdup_printf("matches entry %s%s: %s", match->entry->id,
                           match->is_by_cycle ? " by another site of its cycle" : "",
                           match_reasons[match->reason].phrase);
}

const char *words_misuse(enum leaks_misuse_kind kind) {
    if (kind == LEAKS_DOUBLE_FREE) return "double free";
    return kind == LEAKS_INVALID_FREE ? "invalid free" : "forbidden allocation";
}

char *words_summary(const struct result *result) {
    static const char *const others[LEAK_STATUS_COUNT] = {
        [LEAK_KNOWN] = " known", [LEAK_SUPPRESSED] = " suppressed", [LEAK_OUT_OF_SCOPE] = " out of scope"};
    GString *text = g_string_new(NULL);
    if (result->totals[LEAK_NEW].leaks)
        g_string_printf(text, "%s, %s", words_count(result->totals[LEAK_NEW].leaks, "new leak").text,
                        words_amount(result->totals[LEAK_NEW].amount).text);
    else if (result->checked)
        g_string_assign(text, result->leaks->len || result->reclaimed->len ? "no new leaks" : "no leaks");
    if (result->new_misuses) append_clause(text, "; ", words_count(result->new_misuses, "misuse").text, "");
    for (int status = LEAK_KNOWN; status < LEAK_STATUS_COUNT; status++)
        if (result->totals[status].leaks)
            append_clause(text, "; ", words_number(result->totals[status].leaks).text, others[status]);

    struct leaks_amount reclaimed = result_reclaimed(result);
    if (reclaimed.blocks) append_clause(text, "; ", words_amount(reclaimed).text, " reclaimed");

    append_clause(text, "; ", words_count(result->checked, "process").text, " checked");
    if (result->unchecked->len)
        append_clause(text, ", ", words_number(result->unchecked->len).text, " not checked");
    if (result->known_unchecked)
        append_clause(text, ", ", words_number(result->known_unchecked).text, " known to stay unchecked");
    if (result->recording->command)
        g_string_append_printf(text, "; the command exited %d", result->recording->run.status);
    return g_string_free(text, false);
}
