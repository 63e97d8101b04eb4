#include "image/image_saver.h"

#include "image/identity.h"
#include "image/kernel/kernel_symbols.h"

/* Larger files without a build id are told apart by size and date alone. */
enum { CHECKSUM_SIZE_LIMIT = 256 * MIB };
enum { IMAGE_SIZE_GUESS = 300, SYMBOL_SIZE_GUESS = 18 };

void image_saver_deinit(struct image_saver *saver)
{
	vector_for_each (saved, &saver->by_image_id) {
		vector_deinit(&saved->symbols);
		vector_deinit(&saved->segments);
	}
	vector_deinit(&saver->by_image_id);
	interner_deinit(&saver->seen);
}

struct error *image_saver_add(struct image_saver *saver, const struct image *image,
			      const struct symbol *symbol, bool is_variable)
{
	/* These have no names, or get them from records. */
	if (image->kind == IMAGE_ANONYMOUS || image->kind == IMAGE_KERNEL_GENERATED)
		return NULL;
	TRY_ALLOC(vector_extend(&saver->by_image_id, (size_t)image->id + 1));
	struct saved_image *saved = &saver->by_image_id.items[image->id];

	saver->size += saved->path ? 0 : IMAGE_SIZE_GUESS + 2 * strlen(image->path);
	saved->path = image->path;
	if (!symbol)
		return NULL;
	uint64_t key[] = { image->id, symbol->start, is_variable };
	size_t known = interner_count(&saver->seen);
	uint32_t id;

	TRY_ALLOC(interner_add(&saver->seen, key, sizeof(key), &id));
	if (id < known)
		return NULL;
	saver->size += SYMBOL_SIZE_GUESS + strlen(symbol->name);
	TRY_ALLOC(
		vector_push(&saved->symbols,
			    (struct saved_symbol){ symbol->start, symbol->size, symbol->name,
						   is_variable, symbol->rank == SYMBOL_UNNAMED }));
	return NULL;
}

static struct error *describe(struct image *image, struct saved_image *saved)
{
	struct file_stamp *stamp = &image->stamp;

	if (image->file && !image->build_id.size && !stamp->has_checksum &&
	    stamp->size <= CHECKSUM_SIZE_LIMIT)
		stamp->has_checksum = succeeded(elf_file_checksum(image->file, &stamp->checksum)) &&
				      !identity_file_changed(image);
	saved->path = image->path;
	saved->build_id = image_in_kernel(image) ? kernel_current_build_id(image) : image->build_id;
	saved->since = image->since;
	saved->inode = image->inode;
	saved->stamp = *stamp;
	if (image->file)
		vector_for_each (segment, &image->file->segments)
			TRY_ALLOC(vector_push(&saved->segments, *segment));
	return NULL;
}

struct error *image_saver_export(struct image_saver *saver, struct image_store *store,
				 bool only_new, struct recording *recording)
{
	recording_forget_images(recording);
	for (size_t id = 0; id < saver->by_image_id.count; id++) {
		struct saved_image *kept = &saver->by_image_id.items[id];
		struct image *image = store->images.items[id];

		if (!kept->path)
			continue;
		TRY_ALLOC(vector_extend(&recording->images, recording->images.count + 1));
		struct saved_image *saved = vector_last(&recording->images);

		TRY(describe(image, saved));
		vector_for_each (symbol, &kept->symbols)
			TRY_ALLOC(vector_push(&saved->symbols, *symbol));
		if (saved->build_id.size)
			TRY_ALLOC(vector_push(&recording->build_ids,
					      (struct file_build_id){ saved->path, saved->build_id,
								      image_in_kernel(image) }));
		if (only_new) {
			kept->path = NULL;
			kept->symbols.count = 0;
		}
	}
	return NULL;
}
