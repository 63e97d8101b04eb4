/* The table of functions that every Go program carries for its runtime, also when stripped. */
#pragma once

#include "image/elf/elf_file.h"
#include "image/symbol_table.h"

struct go_table;

struct go_frame {
	const char *function;
	uint64_t function_start;
	/* How far the stack pointer has moved down since the function's first instruction. */
	uint32_t stack_used;
	bool is_outermost;   /* nothing calls it: goexit, mstart, rt0_go */
	bool switches_stack; /* it writes the stack pointer, so `stack_used` may not hold */
};

/* Borrows the file. NULL unless it was built by Go 1.18 or later for x86-64 or arm64. */
MUST_CHECK struct error *go_table_open(struct elf_file *file, struct go_table **result);
void go_table_destroy(struct go_table *table);
DEFINE_AUTO_DESTROY(go_table)
/* False if `address` is not in Go code. */
bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
/* Adds every function, and leaves `symbols` unsealed. */
MUST_CHECK struct error *go_table_load_symbols(const struct go_table *table,
					       struct symbol_table *symbols);
