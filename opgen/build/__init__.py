"""From specs to a package that can be imported.

generate   specs to text, through the compiler
recipes    what each binary is made from
native     recipes to binaries, through Cython (translate) and the C compiler
tree       what the generated folder holds
driver     all of these in order, for a project; loader does the same for one file
"""
