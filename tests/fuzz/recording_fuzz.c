/* A perf.data file of any form, through a whole replay into every view. */
#include "analysis.h"

void fuzz_one(struct fake_host *fake, struct bytes input)
{
	analyse_every_way(fake, sandbox_write(fake, "perf.data", input));
}
