#include "image/dwarf/dwarf_view.h"

static struct error *open_parts(struct dwarf_view *view, struct elf_file *file, bool frames)
{
	const struct bytes *contents = view->sections.contents;

	/* Until a linker has been through it, its addresses and string offsets are all zero. */
	if (file->header.e_type == ET_REL &&
	    (elf_file_section(file, frames ? ".rela.debug_frame" : ".rela.debug_info") ||
	     elf_file_section(file, frames ? ".rel.debug_frame" : ".rel.debug_info")))
		return error_new("%s is not linked, and relocating its DWARF is not supported",
				 file->path);
	view->sections.never_map = frames;
	TRY(dwarf_sections_load(&view->sections, file,
				frames ? BIT(DEBUG_FRAME) : DWARF_ENTRY_SECTIONS));
	if (contents[DEBUG_FRAME].size || contents[DEBUG_INFO].size || contents[DEBUG_STR].size)
		TRY(dwarf_handle_init(&view->handle, file, contents));
	view->dwarf = view->handle.dwarf;
	return NULL;
}

struct error *dwarf_view_init(struct dwarf_view *view, struct elf_file *file,
			      enum dwarf_parts parts)
{
	*view = (struct dwarf_view){ 0 };
	struct error *error = open_parts(view, file, parts == DWARF_FRAMES);

	if (error)
		dwarf_view_deinit(view);
	return error;
}

void dwarf_view_deinit(struct dwarf_view *view)
{
	dwarf_handle_deinit(&view->handle);
	dwarf_sections_deinit(&view->sections);
	view->dwarf = NULL;
}
