#include "api/public.h"

const char *sonde_version(void)
{
	return SONDE_VERSION;
}

const char *sonde_error_message(const struct sonde_error *error)
{
	return ((const struct error *)error)->message;
}

void sonde_error_destroy(struct sonde_error *error)
{
	error_destroy((struct error *)error);
}
