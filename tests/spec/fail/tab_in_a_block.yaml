body: |
  y = x
	z = x
#! 1: a tab
