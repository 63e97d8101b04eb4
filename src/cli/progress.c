#include "cli/progress.h"

#include <sys/ioctl.h>
#include <termios.h>

#include "base/output.h"

#define INTERVAL_NS (250 * NS_PER_MS)
#define ERASE_LINE "\033[K"
#define SAVE "\0337"
#define RESTORE "\0338"
#define DOWN "\033D"
#define UP "\033M"
#define SCROLL_ALL "\033[r"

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
	if (owns_terminal())
		return true;
	progress_clear(progress);
	return false;
}

/*
 * The workload writes to the same terminal. So the line gets the last row to itself, and only the
 * rows above it scroll. A terminal that does not tell its size gets an ordinary line.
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
	unsigned rows = terminal.ws_row > 2 ? terminal.ws_row : 0;
	int length = (int)MIN(line.size, (terminal.ws_col ?: 80U) - 1U);

	/* Going down and up again scrolls if the cursor is on the last row. */
	if (rows && rows != progress->row)
		buffer_add_string(&output.text, SAVE SCROLL_ALL RESTORE DOWN UP);
	if (rows)
		buffer_printf(&output.text, SAVE "\033[1;%ur\033[%uH", rows - 1, rows);
	buffer_printf(&output.text, "\r%.*s" ERASE_LINE "%s", length, buffer_string(&line),
		      rows ? RESTORE : "\r");
	error_destroy(output_finish(&output));
	progress->visible = true;
	progress->row = rows;
}

void progress_clear(struct progress *progress)
{
	struct output output = { .fd = STDERR_FILENO };

	if (progress->row)
		buffer_printf(&output.text, SAVE SCROLL_ALL "\033[%uH" ERASE_LINE RESTORE,
			      progress->row);
	else if (progress->visible)
		buffer_add_string(&output.text, ERASE_LINE);
	error_destroy(output_finish(&output));
	progress->visible = false;
	progress->row = 0;
}
