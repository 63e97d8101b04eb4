#include "base/buffer.h"

#include <stdio.h>

#include "base/vector.h"

void buffer_deinit(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

bool buffer_reserve(struct buffer *buffer, size_t extra)
{
	if (extra < buffer->capacity - buffer->size)
		return true;
	size_t needed = add_saturating(buffer->size + 1, extra);

	if (!vector_grow(&buffer->data, &buffer->capacity, MAX(needed, 64), 1)) {
		buffer->failed = true;
		return false;
	}
	return true;
}

void buffer_fill(struct buffer *buffer, char byte, size_t count)
{
	if (!buffer_reserve(buffer, count))
		return;
	memset(buffer->data + buffer->size, byte, count);
	buffer->size += count;
}

void buffer_patch(struct buffer *buffer, size_t offset, const void *data, size_t size)
{
	if (!buffer->failed)
		memcpy(buffer->data + offset, data, size);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	for (size_t room = 64; buffer_reserve(buffer, room);) {
		size_t left = buffer->capacity - buffer->size;
		va_list copy;

		va_copy(copy, arguments);
		int length = vsnprintf((char *)buffer->data + buffer->size, left, format, copy);

		va_end(copy);
		if (length < 0) {
			buffer->failed = true;
			return;
		}
		room = (size_t)length;
		if (room < left) {
			buffer->size += room;
			return;
		}
	}
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

const char *buffer_string(struct buffer *buffer)
{
	if (buffer->failed || !buffer_reserve(buffer, 0))
		return "";
	buffer->data[buffer->size] = '\0';
	return (const char *)buffer->data;
}
