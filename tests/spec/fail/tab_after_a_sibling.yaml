inputs:
  x: T
	z: T
#! 1: a tab
