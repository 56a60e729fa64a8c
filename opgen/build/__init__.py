"""From specs to a package that can be imported.

generate   specs to text, through the compiler
recipes    what each binary is made from
native     recipes to binaries, through Cython (translate) and the C compiler
tree       what the generated folder holds
wheels     what the packaging hook puts in a wheel
driver     the steps in order, for a project; loader does the same for one file
"""
