doc: "Half done.
#! 6: this quote is never closed
body: y = x
