#include "image/symbol_table.h"

/* Aliases are compared by this much of their names, so that huge names cannot make sealing slow. */
enum { COMPARED_LENGTH = 1024 };

void symbol_table_deinit(struct symbol_table *table)
{
	vector_deinit(&table->symbols);
	vector_deinit(&table->spans);
	arena_deinit(&table->names);
}

struct error *symbol_table_add(struct symbol_table *table, struct symbol symbol)
{
	symbol.size = MIN(symbol.size, UINT64_MAX - symbol.start);
	TRY_ALLOC(vector_push(&table->symbols, symbol));
	return NULL;
}

static uint64_t end_of(const struct symbol *symbol)
{
	return symbol->start + symbol->size;
}

static void sort_by_byte(const struct symbol *from, struct symbol *to, size_t count, unsigned shift)
{
	size_t places[UINT8_MAX + 2] = { 0 };

	for (size_t i = 0; i < count; i++)
		places[(uint8_t)(from[i].start >> shift) + 1]++;
	for (size_t i = 1; i < ARRAY_SIZE(places); i++)
		places[i] += places[i - 1];
	for (size_t i = 0; i < count; i++)
		to[places[(uint8_t)(from[i].start >> shift)]++] = from[i];
}

/* A radix sort: quicker than qsort, and stable, so the first of two equal aliases wins. */
static bool sort_by_start(struct symbol *symbols, size_t count)
{
	AUTO_FREE struct symbol *spare = malloc(count * sizeof(*spare));
	struct symbol *sorted = symbols;
	uint64_t varying = 0;

	if (!spare)
		return false;
	for (size_t i = 0; i < count; i++)
		varying |= symbols[i].start ^ symbols[0].start;
	for (unsigned shift = 0; shift < 64; shift += 8) {
		struct symbol *other = sorted == symbols ? spare : symbols;

		if (!(uint8_t)(varying >> shift))
			continue;
		sort_by_byte(sorted, other, count, shift);
		sorted = other;
	}
	if (sorted != symbols)
		memcpy(symbols, sorted, count * sizeof(*symbols));
	return true;
}

static uint64_t known_size(const struct symbol *symbol)
{
	return symbol->open_ended ? 0 : symbol->size;
}

static size_t count_underscores(const char *name)
{
	size_t count = 0;

	while (count < COMPARED_LENGTH && name[count] == '_')
		count++;
	return count;
}

static bool is_better(const struct symbol *a, const struct symbol *b)
{
	int order = COMPARE(a->rank, b->rank);

	if (!order)
		order = COMPARE(known_size(a) != 0, known_size(b) != 0);
	if (!order)
		order = COMPARE(count_underscores(b->name), count_underscores(a->name));
	if (!order)
		order = COMPARE(strnlen(a->name, COMPARED_LENGTH),
				strnlen(b->name, COMPARED_LENGTH));
	return order > 0;
}

/* Merges the symbols that start where the one at `*index` does, and steps past them. */
static struct symbol merge_aliases(const struct symbol_table *table, size_t *index)
{
	const struct symbol *symbols = table->symbols.items;
	struct symbol best = symbols[*index];
	uint64_t size = known_size(&best);

	while (++*index < table->symbols.count && symbols[*index].start == best.start) {
		size = MAX(size, known_size(&symbols[*index]));
		if (is_better(&symbols[*index], &best))
			best = symbols[*index];
	}
	if (size) {
		best.size = size;
		best.open_ended = false;
	}
	return best;
}

static void keep_the_best(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	uint64_t claimed_end = 0; /* of the named, sized symbols so far */
	size_t kept = 0;

	for (size_t i = 0; i < table->symbols.count;) {
		struct symbol symbol = merge_aliases(table, &i);
		struct symbol *previous = kept ? &symbols[kept - 1] : NULL;
		bool yields = symbol.open_ended || symbol.rank <= SYMBOL_LABEL;

		if (!symbol.size || (yields && symbol.start < claimed_end))
			continue;
		if (previous && previous->open_ended)
			previous->size = MIN(previous->size, symbol.start - previous->start);
		if (!symbol.open_ended && symbol.rank != SYMBOL_UNNAMED)
			claimed_end = MAX(claimed_end, end_of(&symbol));
		symbols[kept++] = symbol;
	}
	table->symbols.count = kept;
}

/* Flattens nesting: a symbol gets a span where it starts, and wherever one inside it ends. */
static struct error *build_spans(struct symbol_table *table)
{
	const struct symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count;
	AUTO_VECTOR VECTOR(size_t) around = { 0 }; /* innermost last; ends never rise */

	TRY_ALLOC(vector_reserve(&table->spans, count));
	for (size_t i = 0; i < count; i++) {
		uint64_t next = i + 1 < count ? symbols[i + 1].start : UINT64_MAX;

		while (around.count &&
		       end_of(&symbols[*vector_last(&around)]) <= end_of(&symbols[i]))
			around.count--;
		TRY_ALLOC(vector_push(&around, i));
		TRY_ALLOC(vector_push(&table->spans, (struct symbol_span){ symbols[i].start, i }));
		while (around.count > 1) {
			uint64_t end = end_of(&symbols[*vector_last(&around)]);

			if (end >= next)
				break;
			around.count--;
			TRY_ALLOC(vector_push(&table->spans,
					      (struct symbol_span){ end, *vector_last(&around) }));
		}
	}
	return NULL;
}

struct error *symbol_table_seal(struct symbol_table *table)
{
	table->spans.count = 0;
	if (!table->symbols.count)
		return NULL;
	TRY_ALLOC(sort_by_start(table->symbols.items, table->symbols.count));
	keep_the_best(table);
	return build_spans(table);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t count = vector_count_up_to(&table->spans, start, address);

	if (!count)
		return NULL;
	const struct symbol *symbol = &table->symbols.items[table->spans.items[count - 1].index];

	return address < end_of(symbol) ? symbol : NULL;
}
