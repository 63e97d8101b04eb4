// C++ names with a known spelling, one of them wider than a terminal.
#include "burn.h"

namespace shapes
{
template <class T, int Sides> struct Polygon {
	NOINLINE void operator()(T seconds) const
	{
		burn(seconds);
	}
};

template <class T> struct AWrapperWhoseNameTakesUpMuchOfALine {
	static NOINLINE void measure()
	{
		burn(0.05);
	}
};
} // namespace shapes

template <class T> using Wrap = shapes::AWrapperWhoseNameTakesUpMuchOfALine<T>;

int main()
{
	shapes::Polygon<double, 3>()(0.1);
	Wrap<Wrap<Wrap<int>>>::measure();
}
