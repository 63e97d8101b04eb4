/* Usage: as_nobody PROGRAM [ARGUMENTS] */
#include <stdio.h>
#include <unistd.h>

enum { NOBODY = 65534 };

int main(int argc, char **argv)
{
	if (argc > 1 && !setgid(NOBODY) && !setuid(NOBODY))
		execvp(argv[1], argv + 1);
	perror("as_nobody");
	return 99;
}
