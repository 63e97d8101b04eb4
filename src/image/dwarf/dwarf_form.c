#include "image/dwarf/dwarf_form.h"

uint64_t dwarf_read_sized(struct cursor *cursor, size_t size)
{
	struct bytes bytes = cursor_bytes(cursor, size <= sizeof(uint64_t) ? size : UINT64_MAX);
	uint64_t value = 0;

	for (size_t i = 0; i < bytes.size; i++)
		value = value << 8 | bytes.data[cursor->swapped ? i : bytes.size - 1 - i];
	return value;
}

uint64_t dwarf_read_form(struct cursor *cursor, uint64_t form, struct dwarf_encoding encoding)
{
	switch (form) {
	case DW_FORM_data1:
	case DW_FORM_addrx1:
		return cursor_u8(cursor);
	case DW_FORM_data2:
	case DW_FORM_addrx2:
		return cursor_u16(cursor);
	case DW_FORM_addrx3:
		return dwarf_read_sized(cursor, 3);
	case DW_FORM_data4:
	case DW_FORM_addrx4:
		return cursor_u32(cursor);
	case DW_FORM_data8:
		return cursor_u64(cursor);
	case DW_FORM_udata:
	case DW_FORM_addrx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_rnglistx:
		return cursor_uleb128(cursor);
	case DW_FORM_sdata:
		return (uint64_t)cursor_sleb128(cursor);
	case DW_FORM_addr:
		return dwarf_read_sized(cursor, encoding.address_size);
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		return dwarf_read_sized(cursor, encoding.offset_size);
	default:
		cursor_skip(cursor, UINT64_MAX);
		return 0;
	}
}
