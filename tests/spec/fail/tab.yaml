inputs:
	x: T
#! 1: a tab cannot be used to indent | use spaces
