/* A little of everything that is read from a binary: inlining, cold code, a PLT call, data. */
int imported(int value);
int outer(int count);

int total;

static inline __attribute__((always_inline)) int leaf(int value)
{
	return imported(value) * 3;
}

static inline __attribute__((always_inline)) int middle(int value)
{
	if (__builtin_expect(value == 77, 0))
		__builtin_trap();
	return leaf(value) + leaf(value + 1);
}

int outer(int count)
{
	int *values = __builtin_alloca((unsigned)count * sizeof(int));

	for (int i = 0; i < count; i++)
		total += values[i] = middle(i);
	return imported((int)(long)values);
}
