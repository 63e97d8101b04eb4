/* What an ELF file's symbol tables name. Names borrow from the file. Tables are left unsealed. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/symbol_table.h"

enum symbol_class { SYMBOLS_CODE, SYMBOLS_DATA };

/* Adds the functions or the variables of .symtab and .dynsym. */
MUST_CHECK struct error *elf_symbols_load(struct elf_file *file, enum symbol_class wanted,
					  struct symbol_table *table);
/* Adds only the GNU indirect functions, each at the address of its resolver. */
MUST_CHECK struct error *elf_symbols_load_indirect(struct elf_file *file,
						   struct symbol_table *table);
/*
 * The small ELF file of symbols packed in .gnu_debugdata. NULL if there is no such section. Fails
 * if it unpacks to more than 256 MiB.
 */
MUST_CHECK struct error *elf_symbols_open_debugdata(struct elf_file *file,
						    struct elf_file **result);
