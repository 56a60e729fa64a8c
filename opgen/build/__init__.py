"""From specs to a package that can be imported.

steps      the steps in order, for a project; loader has them for one file, on_demand for one kernel
generate   specs to text, through the compiler
recipes    what each binary is made from
workshop   recipes to binaries, through Cython (translate) and the C compiler
workers    Python steps in parallel
tree       what the generated folder holds
ownership  which files a build wrote, and may replace or remove
freshness  whether the tests that are about to run match the specs
wheels     how the packaging hook writes a wheel; editable has what an editable one holds
"""
