"""From specs to a package that can be imported.

generate   specs to text, through the compiler
recipes    what each binary is made from
native     recipes to binaries, through Cython (translate) and the C compiler
tree       what the generated folder holds
ownership  which files a build wrote, and may replace or remove
freshness  whether the tests that are about to run match the specs
wheels     how the packaging hook writes a wheel; editable has what an editable one holds
driver     the steps in order, for a project; loader does the same for one file
"""
