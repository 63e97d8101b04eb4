/*
 * Unwind rules from the instructions themselves, for code without tables. Only sequences with one
 * meaning are recognised. Each architecture has its own file.
 */
#pragma once

#include "image/elf/elf_file.h"
#include "image/unwind/unwind_rule.h"

/* Where a frame is: about to run the instruction at `pc`, or to return to it. */
struct code_place {
	const struct elf_file *file;
	uint64_t pc;
	bool is_return;
};

/* The functions that take a rule set it and return true, or return false. */
struct code_reader {
	/* The system calls that return from a signal handler, and that start a thread. */
	bool (*special_call)(struct code_place place, struct unwind_rule *rule);
	bool (*plt_stub)(struct code_place place, uint64_t section_start, struct unwind_rule *rule);
	/* From what the function has visibly done since its first instruction. */
	bool (*prologue)(struct code_place place, uint64_t function_start,
			 struct unwind_rule *rule);
	/* Whether a call ends at `pc`. `*target` is 0 if it is indirect. */
	bool (*follows_call)(const struct elf_file *file, uint64_t pc, uint64_t *target);
};

extern const struct code_reader x86_64_code_reader, arm64_code_reader;
