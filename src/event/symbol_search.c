#include "event/symbol_search.h"

#include <inttypes.h>

#include "base/text.h"
#include "image/debug_search.h"
#include "image/demangle.h"
#include "image/elf/elf_tables.h"

enum { LISTED_CANDIDATES = 6, VERSION_HIDDEN = 0x8000 };

/* Only the best kind of match counts. */
enum match { MATCH_NONE, MATCH_OLD_VERSION, MATCH_DEMANGLED, MATCH_EXACT };

struct candidates {
	enum match match;
	VECTOR(struct elf_symbol) symbols;
	struct buffer plain; /* scratch */
};

static void candidates_deinit(struct candidates *candidates)
{
	vector_deinit(&candidates->symbols);
	buffer_deinit(&candidates->plain);
}

void symbol_search_deinit(struct symbol_search *search)
{
	buffer_deinit(&search->nearest);
}

static bool is_wanted(const struct symbol_search *search, const struct elf_file *file,
		      const struct elf_symbol *symbol)
{
	if (!symbol->name[0] || (symbol->section == SHN_UNDEF))
		return false;
	if (symbol->type == STT_NOTYPE && symbol->section < file->sections.count) {
		bool is_code =
			file->sections.items[symbol->section].header.sh_flags & SHF_EXECINSTR;

		return is_code == (search->wanted == SYMBOLS_CODE);
	}
	if (search->wanted == SYMBOLS_CODE)
		return symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC;
	return symbol->type == STT_OBJECT || symbol->type == STT_TLS;
}

/* Compilers number the static variables of functions: "calls.0", or "main.calls". */
static bool names_local_static(const char *name, const char *wanted)
{
	const char *dot = strchr(name, '.');

	if (!dot || !dot[1])
		return false;
	if (dot[1 + strspn(dot + 1, "0123456789")])
		return !strcmp(dot + 1, wanted);
	return strlen(wanted) == (size_t)(dot - name) && text_starts_with(name, wanted);
}

static void consider_as_nearest(struct symbol_search *search, const char *name)
{
	struct suggestion suggestion = { .wrong = search->name };

	/* Far longer names are never meant, and comparing them is what takes the time. */
	if (strlen(name) > 2 * strlen(search->name) + 8)
		return;
	suggestion_offer(&suggestion, name);
	if (!suggestion.best || (search->nearest.size && suggestion.distance >= search->distance))
		return;
	search->nearest.size = 0;
	search->distance = suggestion.distance;
	buffer_add_string(&search->nearest, name);
}

static enum match match_name(struct symbol_search *search, const char *name, bool is_old,
			     struct candidates *candidates)
{
	struct buffer *plain = &candidates->plain;
	const char *version = strchrnul(name, '@');
	size_t length = (size_t)(version - name);

	is_old |= version[0] && version[1] != '@';
	if (version[0] && !strcmp(name, search->name))
		return MATCH_EXACT;
	if (!strncmp(name, search->name, length) && !search->name[length])
		return is_old ? MATCH_OLD_VERSION : MATCH_EXACT;
	/* The cold part of a function demangles to the function's name, but is not its entry. */
	if (candidates->match == MATCH_EXACT || strstr(name, ".cold"))
		return MATCH_NONE;
	plain->size = 0;
	demangle_name(name, plain);
	const char *text = buffer_string(plain);

	plain->size = strcspn(text, "@");
	text = buffer_string(plain);
	if (!strcmp(text, search->name) ||
	    (search->wanted == SYMBOLS_DATA && names_local_static(text, search->name)))
		return is_old ? MATCH_OLD_VERSION : MATCH_DEMANGLED;
	if (!candidates->match)
		consider_as_nearest(search, text);
	return MATCH_NONE;
}

static bool add_candidate(struct candidates *candidates, enum match match, struct elf_symbol symbol)
{
	if (!match || match < candidates->match)
		return true;
	if (match > candidates->match)
		candidates->symbols.count = 0;
	candidates->match = match;
	vector_for_each (known, &candidates->symbols)
		if (known->value == symbol.value)
			return true;
	return candidates->symbols.count > LISTED_CANDIDATES ||
	       vector_push(&candidates->symbols, symbol);
}

static struct error *search_table(struct symbol_search *search, struct elf_file *file,
				  uint32_t type, struct candidates *candidates)
{
	struct elf_section *section = elf_file_section(file, ".gnu.version");
	struct elf_symbol_list list;
	struct bytes contents = { 0 };

	TRY(elf_symbol_list_open(file, type, &list));
	if (section && type == SHT_DYNSYM)
		TRY(elf_file_contents(file, section, &contents));
	struct cursor versions = cursor_over(contents, file->swapped);

	for (size_t i = 0; i < list.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&list, i);
		bool is_old = cursor_u16(&versions) & VERSION_HIDDEN;

		if (is_wanted(search, file, &symbol))
			TRY_ALLOC(add_candidate(candidates,
						match_name(search, symbol.name, is_old, candidates),
						symbol));
	}
	return NULL;
}

static struct error *explain_ambiguity(const struct symbol_search *search, const char *path,
				       const struct candidates *candidates)
{
	AUTO_BUFFER struct buffer list = { 0 };

	for (size_t i = 0; i < MIN(candidates->symbols.count, LISTED_CANDIDATES); i++)
		buffer_printf(&list, "%s%s at 0x%" PRIx64, i ? ", " : "",
			      candidates->symbols.items[i].name,
			      candidates->symbols.items[i].value);
	if (candidates->symbols.count > LISTED_CANDIDATES)
		buffer_add_string(&list, " and more");
	return error_new("'%s' is ambiguous in %s: %s; give the linker's name, or %s", search->name,
			 path, buffer_string(&list),
			 search->wanted == SYMBOLS_CODE ? "the offset in the file as 0xOFFSET"
							: "the address in the process");
}

static struct error *open_debug_file(struct elf_file *file, const char *path,
				     struct elf_file **result)
{
	CLEANUP(notes_deinit) struct notes notes = { 0 };
	struct debug_search *finder;

	TRY(debug_search_create(&(struct debug_search_options){ 0 }, &notes, &finder));
	*result = debug_search_debug_file(finder, path, &file->build_id, file);
	debug_search_destroy(finder);
	return *result ? NULL : elf_symbols_open_debugdata(file, result);
}

struct error *symbol_search_in(struct symbol_search *search, struct elf_file *file,
			       const char *path)
{
	CLEANUP(candidates_deinit) struct candidates candidates = { 0 };
	AUTO_DESTROY(elf_file) struct elf_file *debug_file = NULL;

	TRY(search_table(search, file, SHT_DYNSYM, &candidates));
	/* An exported name is the one that callers get, whatever static namesakes there are. */
	if (candidates.match != MATCH_EXACT)
		TRY(search_table(search, file, SHT_SYMTAB, &candidates));
	if (!candidates.match && !elf_file_section(file, ".symtab"))
		TRY(open_debug_file(file, path, &debug_file));
	if (debug_file)
		TRY(search_table(search, debug_file, SHT_SYMTAB, &candidates));
	TRY_ALLOC(!candidates.plain.failed);
	if (candidates.symbols.count > 1)
		return explain_ambiguity(search, path, &candidates);
	vector_for_each (symbol, &candidates.symbols) {
		search->found = true;
		search->address = symbol->value;
		search->size = symbol->size;
		search->type = symbol->type;
	}
	return NULL;
}

struct error *symbol_search_failure(struct symbol_search *search, const char *place)
{
	const char *kind = search->wanted == SYMBOLS_CODE ? "function" : "variable";

	if (search->nearest.size)
		return error_new("there is no %s '%s' in %s; did you mean '%s'?", kind,
				 search->name, place, buffer_string(&search->nearest));
	return error_new("there is no %s '%s' in %s; it may be optimized away, or stripped with no "
			 "debug file installed",
			 kind, search->name, place);
}
