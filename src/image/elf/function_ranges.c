#include "image/elf/function_ranges.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "image/elf/elf_tables.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0xf0, HEADER_SIZE_LIMIT = 32 };

struct common_entry {
	uint64_t offset;
	uint8_t encoding; /* of the addresses in the entries that refer to it */
};

struct frame_table {
	const struct elf_file *file;
	struct bytes contents;
	uint64_t address;
	uint64_t entry_limit;		    /* ends a table whose size is unknown */
	VECTOR(struct common_entry) common; /* by offset; each comes before its users */
};

static void frame_table_deinit(struct frame_table *table)
{
	vector_deinit(&table->common);
}

static bool read_number(const struct elf_file *file, struct cursor *cursor, uint8_t encoding,
			uint64_t *value)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		*value = elf_read_word(file, cursor);
		break;
	case DW_EH_PE_uleb128:
		*value = cursor_uleb128(cursor);
		break;
	case DW_EH_PE_sleb128:
		*value = (uint64_t)cursor_sleb128(cursor);
		break;
	case DW_EH_PE_udata2:
		*value = cursor_u16(cursor);
		break;
	case DW_EH_PE_sdata2:
		*value = (uint64_t)(int16_t)cursor_u16(cursor);
		break;
	case DW_EH_PE_udata4:
		*value = cursor_u32(cursor);
		break;
	case DW_EH_PE_sdata4:
		*value = (uint64_t)(int32_t)cursor_u32(cursor);
		break;
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		*value = cursor_u64(cursor);
		break;
	default:
		return false;
	}
	return !cursor->overrun;
}

/* `place` is where the pointer itself is loaded. Linkers use no other base for code addresses. */
static bool read_pointer(const struct elf_file *file, struct cursor *cursor, uint8_t encoding,
			 uint64_t place, uint64_t *value)
{
	uint8_t base = encoding & BASE_MASK;

	if ((base && base != DW_EH_PE_pcrel) || !read_number(file, cursor, encoding, value))
		return false;
	if (base)
		*value += place;
	if (!elf_is_wide(file))
		*value = (uint32_t)*value;
	return true;
}

/* DW_EH_PE_omit if the augmentation is not understood. */
static uint8_t address_encoding(const struct elf_file *file, const Dwarf_CIE *entry)
{
	struct bytes bytes = { entry->augmentation_data, entry->augmentation_data_size };
	struct cursor data = cursor_over(bytes, file->swapped);
	uint64_t personality;

	if (entry->augmentation[0] != 'z')
		return DW_EH_PE_absptr;
	for (const char *letter = entry->augmentation + 1; *letter; letter++) {
		if (strchr("SBG", *letter)) /* flags, with no data */
			continue;
		uint8_t encoding = cursor_u8(&data);

		if (data.overrun || !strchr("RLP", *letter))
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return encoding;
		if (*letter == 'P' && !read_number(file, &data, encoding, &personality))
			return DW_EH_PE_omit;
	}
	return DW_EH_PE_absptr;
}

static bool read_range(const struct frame_table *table, const Dwarf_FDE *entry,
		       struct function_range *range)
{
	size_t count = vector_count_up_to(&table->common, offset, entry->CIE_pointer);

	if (!count || table->common.items[count - 1].offset != entry->CIE_pointer ||
	    entry->end < entry->start)
		return false;
	uint8_t encoding = table->common.items[count - 1].encoding;
	uint64_t place = table->address + (uint64_t)(entry->start - table->contents.data);
	struct bytes bytes = { entry->start, (size_t)(entry->end - entry->start) };
	struct cursor cursor = cursor_over(bytes, table->file->swapped);

	/* Entries for code that the linker discarded may be left with zeros. */
	return read_pointer(table->file, &cursor, encoding, place, &range->start) &&
	       read_number(table->file, &cursor, encoding, &range->size) && range->start &&
	       range->size && range->size <= UINT64_MAX - range->start;
}

static struct error *read_entries(struct frame_table *table, function_range_vector *ranges)
{
	const struct elf_file *file = table->file;
	Elf_Data data = { .d_buf = (void *)table->contents.data, .d_size = table->contents.size };

	for (Dwarf_Off offset = 0, next = 0; offset < data.d_size && table->entry_limit;
	     offset = next) {
		struct function_range range;
		Dwarf_CFI_Entry entry;
		int status =
			dwarf_next_cfi(file->header.e_ident, &data, true, offset, &next, &entry);

		if (status > 0)
			break;
		if (next <= offset)
			return error_new("the .eh_frame of %s is damaged", file->path);
		if (status < 0) /* only this entry is unusable */
			continue;
		if (dwarf_cfi_cie_p(&entry)) {
			struct common_entry common = { offset, address_encoding(file, &entry.cie) };

			TRY_ALLOC(vector_push(&table->common, common));
			continue;
		}
		table->entry_limit--;
		if (read_range(table, &entry.fde, &range))
			TRY_ALLOC(vector_push(ranges, range));
	}
	return NULL;
}

static void find_through_segments(struct elf_file *file, struct frame_table *table)
{
	GElf_Phdr header;
	uint64_t count;

	if (!elf_find_program_header(file, PT_GNU_EH_FRAME, &header))
		return;
	struct cursor cursor = elf_loaded_at(file, header.p_vaddr, HEADER_SIZE_LIMIT);
	uint8_t version = cursor_u8(&cursor);
	uint8_t pointer_encoding = cursor_u8(&cursor);
	uint8_t count_encoding = cursor_u8(&cursor);

	cursor_skip(&cursor, 1); /* the encoding of the search table */
	if (version != 1 ||
	    !read_pointer(file, &cursor, pointer_encoding, header.p_vaddr + 4, &table->address))
		return;
	if (read_number(file, &cursor, count_encoding, &count))
		table->entry_limit = count;
	cursor = elf_loaded_at(file, table->address, UINT64_MAX);
	table->contents = cursor_bytes(&cursor, cursor.left);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct function_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

struct error *function_ranges_load(struct elf_file *file, function_range_vector *ranges)
{
	CLEANUP(frame_table_deinit) struct frame_table table = { file, .entry_limit = UINT64_MAX };
	struct elf_section *section = elf_file_section(file, ".eh_frame");

	if (section) {
		table.address = section->header.sh_addr;
		TRY(elf_file_contents(file, section, &table.contents));
	} else if (!file->sections.count) {
		find_through_segments(file, &table);
	}
	struct error *error = read_entries(&table, ranges);

	vector_sort(ranges, compare_ranges);
	return error;
}
