/*
 * Takes page faults in the PLT stub of madvise, by dropping the pages around its own code.
 * A clock would not do: some processors hardly ever interrupt a stub's single jump.
 */
#include <sys/mman.h>

enum { ROUNDS = 50, LARGEST_PAGE = 65536 };

extern char __executable_start[], etext[];

int (*volatile address)(void *, size_t, int);

/* Linkers put the stubs before or after the code. Either way they are not on main's pages. */
__attribute__((aligned(LARGEST_PAGE), section(".text.loop"))) int main(void)
{
	char *kept = (char *)main, *after = kept + LARGEST_PAGE;

#ifdef TAKE_ADDRESS
	/* For a function that has a GOT entry anyway, linkers make a shorter kind of stub. */
	address = madvise;
#endif
	for (int i = 0; i < ROUNDS; i++) {
		madvise(__executable_start, (size_t)(kept - __executable_start), MADV_DONTNEED);
		madvise(after, (size_t)(etext - after), MADV_DONTNEED);
	}
	return 0;
}

__asm__(".pushsection .text.loop, 1, \"ax\"\n.skip 2 * 65536\n.popsection");
