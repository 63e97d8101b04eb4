#include "cli/progress.h"

#include <sys/ioctl.h>
#include <termios.h>

#include "base/output.h"

#define INTERVAL_NS (250 * NS_PER_MS)
#define ERASE_LINE "\033[K"

/* Not from the background, and not over a workload that has taken the terminal for its own. */
static bool owns_terminal(void)
{
	const char *kind = getenv("TERM");
	struct termios mode;

	if (tcgetattr(STDERR_FILENO, &mode) || !(mode.c_lflag & ICANON) ||
	    (kind && !strcmp(kind, "dumb")))
		return false;
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground <= 0 || foreground == getpgrp();
}

bool progress_is_due(struct progress *progress, uint64_t elapsed_ns)
{
	if (elapsed_ns - progress->drawn_ns < INTERVAL_NS)
		return false;
	progress->drawn_ns = elapsed_ns;
	return owns_terminal();
}

/*
 * The workload writes to the same terminal, at the cursor. So the line is drawn at the right edge
 * and the cursor is put back: a half-written line or a prompt on the left stays as it is.
 */
void progress_draw(struct progress *progress, const char *format, ...)
{
	struct output output = { .fd = STDERR_FILENO };
	AUTO_BUFFER struct buffer line = { 0 };
	struct winsize terminal = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);
	ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
	size_t width = terminal.ws_col ?: 80, length = MIN(line.size, width - 1);

	buffer_printf(&output.text, "\0337" ERASE_LINE "\033[%zuG%.*s\0338", width - length,
		      (int)length, buffer_string(&line));
	error_destroy(output_finish(&output));
	progress->visible = true;
}

void progress_clear(struct progress *progress)
{
	struct output output = { .fd = STDERR_FILENO };

	if (progress->visible)
		buffer_add_string(&output.text, ERASE_LINE);
	error_destroy(output_finish(&output));
	progress->visible = false;
}
