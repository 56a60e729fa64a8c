"""Cases for ops whose axes have names, and whose sizes therefore vary apart."""
