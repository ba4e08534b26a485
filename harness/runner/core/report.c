#include "report.h"
#include "runner.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_LINE = 8192 };

static int report_fd = STDOUT_FILENO;

void sgs_report_open(int descriptor) {
    report_fd = descriptor;
}

/* Plain write(), not stdio, whose buffers would show in heap figures and be lost in a crash. */
static void write_all(const void *bytes, size_t size) {
    const char *next = bytes;
    while (size > 0) {
        ssize_t written = write(report_fd, next, size);
        if (written < 0 && errno != EINTR) {
            _exit(2);
        }
        if (written > 0) {
            next += written;
            size -= (size_t)written;
        }
    }
}

void sgs_emit(const char *format, ...) {
    static char line[MAX_LINE] = "{";
    va_list values;
    va_start(values, format);
    int length = vsnprintf(line + 1, sizeof line - 2, format, values);
    va_end(values);
    if (length < 0 || length >= MAX_LINE - 2) {
        _exit(2);
    }
    line[length + 1] = '}';
    line[length + 2] = '\n';
    write_all(line, (size_t)length + 3);
}

void sgs_emit_bytes(const char *event, const void *bytes, size_t size) {
    sgs_emit("\"event\":\"%s\",\"bytes\":%zu", event, size);
    write_all(bytes, size);
}

void sgs_fail(const char *format, ...) {
    static char message[MAX_LINE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    sgs_emit_bytes("error", message, strlen(message));
    _exit(2);
}
