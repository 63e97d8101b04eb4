/* The linker's stubs for calls into other files. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/symbol_table.h"

/* Whether a section holds such stubs. */
bool plt_is_section(const struct elf_section *section);
/*
 * Adds a symbol "TARGET@plt" for every stub, TARGET as the linker has it. `table` is sealed and has
 * the file's functions, which name the targets of IRELATIVE stubs. It is left unsealed. A
 * target without a name is "*ABS*+0xADDRESS". Other code among the stubs, such as the header that
 * calls the dynamic linker, is named after its section.
 */
MUST_CHECK struct error *plt_load_symbols(struct elf_file *file, struct symbol_table *table);
