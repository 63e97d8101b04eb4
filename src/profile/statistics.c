#include "profile/statistics.h"

#include <math.h>

/* Beyond this, t no longer differs from the normal distribution in any digit that we show. */
enum { MOST_DEGREES = 1000 };

void running_mean_add(struct running_mean *mean, double value)
{
	double distance = value - mean->mean;

	mean->mean += distance / (double)++mean->count;
	mean->squares += distance * (value - mean->mean);
}

double running_mean_error(const struct running_mean *mean)
{
	double count = (double)mean->count;

	return mean->count < 2 ? 0 : sqrt(mean->squares / (count - 1) / count);
}

/* P(|T| < sqrt(degrees) * tan(angle)), which for whole degrees of freedom is a finite series. */
static double probability_within(double angle, size_t degrees)
{
	bool is_odd = degrees % 2;
	double cosine = cos(angle), term = is_odd ? cosine : 1, sum = 0;

	for (size_t power = is_odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double running_mean_margin(const struct running_mean *mean, double confidence)
{
	double low = 0, high = M_PI_2;

	if (mean->count < 2)
		return INFINITY;
	size_t degrees = MIN(mean->count - 1, MOST_DEGREES);

	for (int step = 0; step < 50; step++) {
		double middle = (low + high) / 2;

		*(probability_within(middle, degrees) < confidence ? &low : &high) = middle;
	}
	return sqrt((double)degrees) * tan(low) * running_mean_error(mean);
}
