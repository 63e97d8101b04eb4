/* The workload of 'make demo': it counts the distinct words of a made-up text, wastefully. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { WORD_COUNT = 400000, WORD_SIZE = 16, ROUNDS = 6 };

static char words[WORD_COUNT][WORD_SIZE];

static NOINLINE void make_text(unsigned seed)
{
	for (size_t i = 0; i < WORD_COUNT; i++) {
		seed = seed * 1103515245U + 12345U;
		snprintf(words[i], WORD_SIZE, "word%u", (seed >> 8) % 50000);
	}
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(a, b);
}

static NOINLINE size_t count_distinct(void)
{
	size_t distinct = 1;

	qsort(words, WORD_COUNT, WORD_SIZE, compare_words);
	for (size_t i = 1; i < WORD_COUNT; i++)
		distinct += strcmp(words[i - 1], words[i]) != 0;
	return distinct;
}

int main(void)
{
	size_t total = 0;

	for (unsigned round = 0; round < ROUNDS; round++) {
		make_text(round);
		total += count_distinct();
	}
	printf("%zu distinct words in %d texts\n", total, ROUNDS);
	return 0;
}
