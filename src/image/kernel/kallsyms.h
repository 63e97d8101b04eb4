/* The kernel's symbols, from text in the form of /proc/kallsyms. */
#pragma once

#include "image/symbol_table.h"

struct kallsyms;

/* Fails, naming the cause, if the file cannot be read or its addresses are hidden (all zero). */
MUST_CHECK struct error *kallsyms_load(const char *path, struct kallsyms **result);
void kallsyms_destroy(struct kallsyms *kallsyms);
DEFINE_AUTO_DESTROY(kallsyms)
/*
 * The function, or failing that the variable, around a run-time address, or NULL. `*owner` is
 * NULL for the kernel proper, else the tag without its brackets: a module's name, or "bpf".
 */
const struct symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address,
				   const char **owner);
/* The address of a symbol of the kernel proper, aliases included. */
bool kallsyms_address_of(const struct kallsyms *kallsyms, const char *name, uint64_t *address);
/* The same without loading: reads only up to that symbol. False also if its address is hidden. */
bool kallsyms_scan_for(const char *path, const char *name, uint64_t *address);
